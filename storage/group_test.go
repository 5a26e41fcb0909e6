package storage

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALingeringGroupWaitsOnlyWhileWritesCome(t *testing.T) {
	errands := make(chan errand)
	round := make(chan struct{})
	shared := &group{lingers: true, round: round, timeUp: make(chan time.Time)}
	go func() {
		errands <- errand{writes: []*write{{}}}
		close(round)
	}()
	if !shared.admit(errands) || len(shared.writes) != 1 {
		t.Fatal("a write that came during the round was left out")
	}
	// Nothing more comes, so this would hang if the rounds went on.
	if shared.admit(errands) || shared.lingers {
		t.Error("it still lingers after a round that brought nothing")
	}
}

func TestAFullGroupDoesNotLinger(t *testing.T) {
	neverOver := make(chan struct{})
	shared := &group{lingers: true, round: neverOver, writes: make([]*write, groupMax)}
	if shared.admit(make(chan errand)) {
		t.Error("it took a write")
	}
}

func TestBusyProcessorsDoNotHoldACommitOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errands, neverOver := make(chan errand), make(chan struct{})
		shared := &group{lingers: true, round: neverOver}
		const gap = lingerMax * 2 / 3
		began := time.Now()
		for n := range 2 {
			time.AfterFunc(time.Duration(n+1)*gap, func() { errands <- errand{writes: []*write{{}}} })
		}
		shared.admitAll(errands)
		if waited := time.Since(began); len(shared.writes) != 1 || waited != lingerMax {
			t.Errorf("it took %d writes in %s", len(shared.writes), waited)
		}
		<-errands
	})
}
