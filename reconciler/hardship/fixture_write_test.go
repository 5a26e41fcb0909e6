//go:build unix

package hardship

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of the current format; never for one that has been released")

func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("only with -write-fixture")
	}
	m := newMachine(t, lease+check)
	for name, tables := range map[string]string{"paused": "", "plain": "", "social": "profile = \"mastodon\"\n[auth]\nsecret = \"env:TOKEN\"\n"} {
		m.write(m.path("destinations/"+name+".toml"), []byte("url = \""+m.publisher.URL()+"\"\n"+tables))
	}
	m.env = append(m.env, "TOKEN=a-token")
	m.serve()
	m.expect(0, "", "destination", "pause", "social")
	m.fillWithIntents()
	m.fillWithTheRest()
	m.expect(0, "", "compact")
	m.publisher.Fail(sandbox.Stall)
	must(m.client.Submit(m.ctx, service.Write{Destination: "d", Path: "/records", Key: "sending"}))
	m.eventually("it is on the wire", func() bool { return m.status().States[queue.Sending] == 1 })
	for state, count := range m.status().States {
		if count == 0 {
			t.Fatalf("no intent is %s", state)
		}
	}
	m.kill(syscall.SIGKILL)

	fixture := currentFixture()
	pack := func(name string, content []byte) {
		var packed bytes.Buffer
		packer := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		must(packer.Write(content))
		m.succeed(packer.Close())
		m.write(filepath.Join(fixture, name), packed.Bytes())
	}
	pack("indoubt.db.gz", must(os.ReadFile(m.store())))
	m.write(filepath.Join(fixture, "indoubt.db.mark"), portable(must(os.ReadFile(m.store()+".mark"))))
	pack("contents.json.gz", must(json.Marshal(readContents(t, fixture))))
}

func (m *machine) fillWithIntents() {
	m.send(0, "intent 1", "pruned")
	m.expect(0, "1 intent", "prune", "--older-than", "1ns")
	m.expect(0, "intent 2", "send", "d", "/records?a=1", "--key", "0", "-X", "PUT", "-H", "X-Note: é", "-d", "\xff\xfe not text", "--not-after", "1h")
	m.publisher.Fail(sandbox.Status(400), sandbox.LoseAnswer, sandbox.LoseRequest)
	m.send(3, "intent 3", "rejected")
	m.expect(0, "intent 4", "send", "d", "/records", "--key", "proved", "-d", bodyOf("proved"), "--wait", "1m")
	m.send(4, "intent 5", "unknown")
	m.expect(5, "twin", "send", "d", "/records", "--key", "twin", "-d", bodyOf("unknown"))
	for _, key := range []string{"review", "abandoned", "by-operator"} {
		m.publisher.Fail(sandbox.LoseAnswer)
		m.expect(4, "review", "send", "plain", "/records", "--key", key, "-d", bodyOf(key))
	}
	m.expect(0, "", "confirm", "9", "--note", "seen on the statement", "--remote-id", "r-seen")
	m.expect(0, "", "assign", "7", "payments")
	m.expect(0, "", "destination", "pause", "paused")
	for _, key := range []string{"queued", "cancelled"} {
		m.expect(5, "queued", "send", "paused", "/records", "--key", key, "-d", bodyOf(key))
	}
	m.expect(0, "", "cancel", "11")
	m.expect(0, "", "begin", "d", "/records", "-d", bodyOf("begun"))
	m.write(filepath.Join(m.folder, "log.csv"), []byte("destination,key,sent_at,path,body,body_sha256\n"+
		"plain,imported,2024-05-31T08:00:00Z,/records,{},\nplain,,2024-05-31T08:01:00Z,/records,,"+queue.HashBody([]byte("lost"))+"\n"))
	m.expect(0, "", "import", "log.csv")
}

func (m *machine) fillWithTheRest() {
	bulk := must(m.client.StartBulk(m.ctx, service.BulkOrder{
		Decision: queue.Decision{Action: queue.Abandon, Note: "the order was withdrawn"}, Picks: []service.Pick{{ID: 8, Version: m.show(8).Version}},
	}))
	m.eventually("the bulk action ends", func() bool { return must(m.client.Bulk(m.ctx, bulk.ID)).State.Ended() })

	var file bytes.Buffer
	m.succeed(png.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8))))
	picture := must(m.client.AddPicture(m.ctx, service.NewPicture{Name: "black.png", File: file.Bytes()}))
	picture.Alt = "a black square"
	content := queue.Content{Destinations: []string{"social"}, Entries: []queue.Entry{{Text: "first", Pictures: []queue.Picture{picture}}, {Text: "second"}}}
	must(m.client.SaveDraft(m.ctx, queue.Draft{ID: "a-kept-draft", Content: content}))
	must(m.client.Post(m.ctx, service.PostOrder{Key: "posted", Draft: queue.Draft{ID: "a-posted-draft", Content: content}}))
	content.Entries, content.SendAt = []queue.Entry{{Text: "later"}}, time.Now().AddDate(0, 1, 0)
	must(m.client.Post(m.ctx, service.PostOrder{Key: "scheduled", Draft: queue.Draft{ID: "a-scheduled-draft", Content: content}}))
}
