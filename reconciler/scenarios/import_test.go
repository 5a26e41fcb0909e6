package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

func (w *world) importRow(key string, sentAt time.Time, options service.ImportOptions) (service.ImportReport, error) {
	row := fmt.Sprintf(`{"destination": "d", "key": %q, "path": "/records", "sent_at": %q, "body": %q}`, key, sentAt.Format(time.RFC3339), writeOf(key).Body)
	return w.Import(w.ctx, strings.NewReader(row), options, func(service.ImportProgress) {})
}

func TestAnImportedDoubtStopsAQueuedWrite(t *testing.T) {
	w := newWorld(t, remembering, lease)
	must(w.PauseDestination(w.ctx, "d", true))
	id := w.send(writeOf("k")).ID
	must(w.importRow("k", time.Now().Add(-2*time.Hour), service.ImportOptions{}))
	must(w.PauseDestination(w.ctx, "d", false))
	same(t, "reason", w.reaches(id, queue.Review).Reason, queue.FromImport)
	same(t, "a plain retry", refusal(w.decide(id, queue.OrderRetry)), queue.DuplicateRisk)
	w.wire(0, 0)
}

func TestATimeInTheFutureCannotBeVouchedFor(t *testing.T) {
	w := newWorld(t, remembering, lease)
	report, _ := w.importRow("k", time.Now().AddDate(0, 1, 0), service.ImportOptions{FirstTry: true, SkipBad: true})
	same(t, "bad rows", report.Bad, 1)
	same(t, "intents", w.ids(service.Query{}), "[]")
}
