package storage

import "testing"

func TestALingeringGroupWaitsOnlyWhileWritesCome(t *testing.T) {
	errands := make(chan errand)
	round := make(chan struct{})
	shared := &group{lingers: true, round: round}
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
