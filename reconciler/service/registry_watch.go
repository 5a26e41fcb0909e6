package service

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// destinationNames lists the files that exist, and those that did until now.
func (s *Service) destinationNames() []string {
	var names []string
	for _, each := range s.registry.all() {
		names = append(names, each.name)
	}
	files, _ := os.ReadDir(s.destinationsFolder())
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), destinationSuffix); ok && !strings.HasPrefix(file.Name(), ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// places returns every destination as its file stands now.
func (s *Service) places() []*place {
	for _, name := range s.destinationNames() {
		s.refresh(name)
	}
	return s.registry.all()
}

// watchDestinations loads the files, and follows them from then on.
func (s *Service) watchDestinations() {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		if err = watcher.Add(s.destinationsFolder()); err != nil {
			_ = watcher.Close()
		}
	}
	for _, name := range s.destinationNames() {
		s.configure(name, false)
	}
	if err != nil {
		s.options.Log.Warn("destination files cannot be watched, and are read again only when they are used", "error", err)
		return
	}
	s.background(func(ctx context.Context) {
		defer func() { _ = watcher.Close() }()
		var settled <-chan time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Events:
				settled = time.After(savingTime)
			case <-watcher.Errors:
				settled = time.After(savingTime)
			case <-settled:
				for _, name := range s.destinationNames() {
					s.reload(name, false)
				}
			}
		}
	})
}
