package storage

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// UnusableError is a store whose file is missing, cut short or damaged beyond single records.
type UnusableError struct{ Path, Fault string }

func (e *UnusableError) Error() string {
	return fmt.Sprintf("the store %s is damaged: %s; run `indoubt doctor --salvage`, or `indoubt restore` a backup", e.Path, e.Fault)
}

// structureError is a page or an index entry that is not what it should be, met while the store is open.
type structureError struct{ fault string }

func (e *structureError) Error() string {
	return "the store is damaged: " + e.fault + "; run `indoubt doctor`"
}

// guard turns what bbolt does on a damaged page, a panic or a memory fault, into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if _, fault := cause.(interface{ Addr() uintptr }); !fault && !panickedInStore() {
			panic(cause)
		}
		err = &structureError{fmt.Sprintf("a page cannot be read (%v)", cause)}
	}()
	return use()
}

// panickedInStore tells damage from a bug in the caller's own function, which must not be hidden.
func panickedInStore() bool {
	callers := make([]uintptr, 32)
	// The frames to skip are Callers, this function and the deferred one.
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if host, _, found := strings.Cut(frame.Function, "/"); found && strings.Contains(host, ".") {
			return strings.HasPrefix(frame.Function, "go.etcd.io/bbolt") || strings.Contains(frame.Function, "/storage.")
		}
	}
	return false
}

func isStructural(err error) bool {
	_, found := errors.AsType[*structureError](err)
	return found
}

// IsDamaged reports whether an error comes from a damaged record, page or index entry.
func IsDamaged(err error) bool {
	_, found := errors.AsType[*DamagedError](err)
	return found || isStructural(err)
}

func (s *Store) noteDamage(err error) {
	if err == nil || !IsDamaged(err) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.damage == "" {
		s.damage = err.Error()
	}
}

// Damage describes the first damage that was met since the store was opened, and is empty if there was none.
func (s *Store) Damage() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.damage
}
