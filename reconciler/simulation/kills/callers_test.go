package kills

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

func bodyOf(key string) []byte { return fmt.Appendf(nil, `{"order":%q}`, key) }

// keepCalling is a script that keeps to its key until it has had an answer. Now and then it runs an earlier write again.
func (tr *trial) keepCalling(ctx context.Context) {
	for ctx.Err() == nil {
		number := tr.keys.Add(1)
		tr.call(ctx, number)
		if rand.IntN(5) == 0 {
			tr.call(ctx, 1+rand.Int64N(number))
		}
	}
}

func (tr *trial) call(ctx context.Context, number int64) {
	key := strconv.FormatInt(number, 10)
	write := service.Write{Destination: tr.destinations[int(number)%len(tr.destinations)].name, Path: "/orders", Key: key, Body: bodyOf(key)}
	for ctx.Err() == nil {
		intent, err := tr.client.Submit(ctx, write)
		if err == nil {
			tr.hear(intent)
			if intent, err = tr.client.Wait(ctx, service.Wait{ID: intent.ID, Until: service.UntilOutcome}); err == nil {
				tr.hear(intent)
				return
			}
		}
		if _, refused := errors.AsType[*queue.Refusal](err); refused {
			tr.t.Errorf("key %s was refused: %v", key, err)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (tr *trial) hear(intent service.Intent) {
	tr.mutex.Lock()
	defer tr.mutex.Unlock()
	earlier, known := tr.told[string(intent.Key)]
	if known && earlier.ID != intent.ID {
		tr.t.Errorf("key %s was intent %d, and is now intent %d", intent.Key, earlier.ID, intent.ID)
	}
	if intent.Version > earlier.Version {
		tr.told[string(intent.Key)] = intent
	}
}
