package publisher

import (
	"encoding/json"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

func FuzzRelayVerdict(f *testing.F) {
	for _, seed := range []string{`["OK","id",true,""]`, `["OK","id",false,"duplicate: \u001b[2J"]`, `["OK","id",null]`, `["OK"]`, `["OK",{},1,[]]`} {
		f.Add([]byte(seed))
	}
	connection := &relay{publisher: publisherAt(f, unreachable, "")}
	f.Fuzz(func(t *testing.T, raw []byte) {
		verdict := frame{raw: raw}
		if json.Unmarshal(raw, &verdict.parts) != nil {
			return
		}
		outcome, stored := connection.judge(verdict).Outcome, verdict.text(2)
		if stored != "true" && stored != "false" && outcome.Meaning != queue.Unclear || outcome.Detail != queue.Visible(outcome.Detail) {
			t.Errorf("%q gave %+v", raw, outcome)
		}
	})
}
