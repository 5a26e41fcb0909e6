package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox/faultproxy"
	"github.com/indoubt/indoubt/reconciler/sandbox/mimic"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/storage"
)

func TestAThreadWrittenOfflineGoesWhenTheNetworkIsBack(t *testing.T) {
	d := newDesk(t, "")
	d.proxy.Offline()
	draft := threadOf("one", "again", "again")
	draft.Entries[0].Pictures, draft.Warning, draft.Visibility = d.picture("a grey field"), "trains", queue.Unlisted
	id := d.post(given(d.SaveDraft(d.ctx, draft)))
	chain := given(d.WaitPost(d.ctx, service.PostWait{ID: id, Until: service.UntilOutcome})).Chains[0]
	expect(d, "the status", chain.Status, "Waiting to send")
	expect(d, "a lease runs", !chain.Intent.LeaseEndsAt.IsZero(), false)
	expect(d, "drafts", len(given(d.Drafts(d.ctx))), 0)

	d.later(2 * time.Hour)
	d.reaches(id, queue.PhasePublished)
	d.timeline("one > again > again")
	first, media := d.mastodon.Statuses()[0], d.mastodon.Media()[0]
	expect(d, "the first post", fmt.Sprint(first.SpoilerText, " ", first.Visibility, first.MediaIDs, media.Description), "trains unlisted["+media.ID+"]a grey field")
}

func TestADraftOutlivesTheServiceAndIsPostedOnceByManyClicks(t *testing.T) {
	d := newDesk(t, "")
	saved := given(d.SaveDraft(d.ctx, threadOf("hello")))
	overtaken := saved
	overtaken.Version = 0
	expect(d, "a save of an older version", refusedAs(d.SaveDraft(d.ctx, overtaken)), queue.Stale)
	d.later(0)
	expect(d, "the text", given(d.Drafts(d.ctx))[0].Entries[0].Text, "hello")

	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() { d.post(saved) })
	}
	clicks.Wait()
	expect(d, "posts", len(given(d.Posts(d.ctx))), 1)
	expect(d, "a save that the button overtook", refusedAs(d.SaveDraft(d.ctx, saved)), queue.Blocked)
	d.reaches(1, queue.PhasePublished)
	d.timeline("hello")
}

func TestRestartsInTheMiddleOfAThreadMakeNoStepTwice(t *testing.T) {
	d := newDesk(t, "")
	id := d.post(threadOf("1", "2", "3", "4", "5", "6"))
	for step := range 5 {
		d.until(id, "the next step", func(post service.Post) bool { return post.Chains[0].Step >= step })
		d.later(0)
	}
	d.reaches(id, queue.PhasePublished)
	d.timeline("1 > 2 > 3 > 4 > 5 > 6")
	expect(d, "writes on the wire", len(d.proxy.Writes()), 6)
}

func TestAStepInDoubtPausesItsOwnChainUntilItsLookAlikeIsConfirmed(t *testing.T) {
	d := newDesk(t, noReplays)
	other := mimic.NewMastodon(mimic.MastodonOptions{})
	d.connect("other", "mastodon", other, "")
	loseAnswerTo(d.proxy, "two")
	draft := threadOf("one", "two", "three")
	draft.Destinations = append(draft.Destinations, "other")
	id := d.post(draft)
	chain := d.until(id, "one chain in doubt and one published", func(post service.Post) bool {
		return post.Chains[0].Phase == queue.PhaseInDoubt && post.Chains[1].Phase == queue.PhasePublished
	}).Chains[0]
	d.timeline("one > two")
	expect(d, "withdrawing", refusedAs(d.decide(id, service.WithdrawPost)), queue.Blocked)
	expect(d, "a retry inside the lease is risky", chain.RetryRisky, false)

	click := service.PostDecision{ID: id, Destination: "m", Action: service.ConfirmStep, IfVersion: chain.Version, Link: chain.LookAlikes[0].ID}
	given(d.DecidePost(d.ctx, click))
	expect(d, "a second click", refusedAs(d.DecidePost(d.ctx, click)), queue.Stale)
	d.reaches(id, queue.PhasePublished)
	d.timeline("one > two > three")
}

func TestAConfirmationWithoutAnIDYieldsNoOrphan(t *testing.T) {
	d := newDesk(t, noReplays)
	loseAnswerTo(d.proxy, "one")
	id := d.post(threadOf("one", "two"))
	chain := d.reaches(id, queue.PhaseInDoubt)
	expect(d, "confirming with no link", refusedAs(d.decide(id, service.ConfirmStep)), queue.Invalid)
	given(d.Decide(d.ctx, chain.Intent.ID, queue.Decision{Action: queue.Confirm, Note: "seen"}))
	d.reaches(id, queue.PhaseUnlinked)
	d.timeline("one")

	given(d.DecidePost(d.ctx, service.PostDecision{ID: id, Action: service.ConfirmStep, Link: "https://example.com/@writer/" + d.mastodon.Statuses()[0].ID}))
	d.reaches(id, queue.PhasePublished)
	d.timeline("one > two")
}

func TestARefusedReplyComesBackAsADraftThatGoesOnWithTheThread(t *testing.T) {
	d := newDesk(t, "")
	var refused atomic.Bool
	d.connect("m", "mastodon", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Idempotency-Key"), ".2") && !refused.Swap(true) {
			http.Error(w, "Validation failed", http.StatusUnprocessableEntity)
			return
		}
		d.mastodon.ServeHTTP(w, r)
	}), "")
	d.reaches(d.post(threadOf("one", "two", "three")), queue.PhaseRejected)
	back := given(d.Drafts(d.ctx))[0]
	expect(d, "the draft", fmt.Sprint(back.Entries), fmt.Sprint(threadOf("two", "three").Entries))
	expect(d, "its notice gives the cause", strings.Contains(back.Notice, "Validation failed"), true)
	expect(d, "reopening the refused step", refusedAs(d.Decide(d.ctx, 2, queue.Decision{Action: queue.Reopen})), queue.Blocked)
	d.reaches(d.post(back), queue.PhasePublished)
	d.timeline("one > two > three")
}

func TestWithdrawingRacesTheReconcilerAndOneOfThemWins(t *testing.T) {
	d := newDesk(t, "[pace]\nwrites = \"1000/s\"\n")
	var sent []string
	for n := range 20 {
		id := d.post(threadOf(fmt.Sprint("post ", n)))
		if _, err := d.decide(id, service.WithdrawPost); err != nil {
			expect(d, "a late withdrawal", refusedAs(0, err), queue.Blocked)
			d.reaches(id, queue.PhasePublished)
			sent = append(sent, fmt.Sprint("post ", n))
		}
	}
	// Without the restart, an idle connection could be cut just as the post takes it.
	d.stop()
	d.proxy.Offline()
	d.start()
	given(d.decide(d.post(threadOf("offline")), service.WithdrawPost))
	d.later(0)
	d.reaches(d.post(given(d.Drafts(d.ctx))[0]), queue.PhasePublished)
	d.timeline(strings.Join(append(sent, "offline"), " | "))
	expect(d, "drafts", len(given(d.Drafts(d.ctx))), 20-len(sent))
}

func TestTheSameWordsAgainAreHeldUnlessAKeyNamesThem(t *testing.T) {
	d := newDesk(t, "")
	d.reaches(d.post(threadOf("news", "more")), queue.PhasePublished)
	mended := threadOf("news", "more, mended")
	mended.Repository = "left/over"
	twin := d.post(mended)
	expect(d, "the intent's flag", fmt.Sprint(d.reaches(twin, queue.PhaseTwin).Intent.Flags), "[twin]")
	d.timeline("news > more")
	given(d.decide(twin, service.SendChain))
	d.reaches(twin, queue.PhasePublished)

	named := func(text string) (service.Post, error) {
		return d.Post(d.ctx, service.PostOrder{Draft: threadOf(text), Key: "daily"})
	}
	d.reaches(given(named("news")).ID, queue.PhasePublished)
	expect(d, "a second run is a replay", given(named("news")).Replay, true)
	expect(d, "another text under the key", refusedAs(named("other")), queue.BodyConflict)
	d.timeline("news > more | news > more, mended | news")
}

func TestAPostThatWaitedForHoursAsksFirst(t *testing.T) {
	d := newDesk(t, "")
	d.proxy.Offline()
	scheduled := threadOf("scheduled")
	scheduled.SendAt = time.Now().Add(time.Hour)
	ids := []uint64{d.post(threadOf("offline")), d.post(scheduled)}
	d.later(queue.Patience + 2*time.Hour)
	for _, id := range ids {
		d.reaches(id, queue.PhaseAsking)
	}
	d.reaches(d.post(threadOf("fresh")), queue.PhasePublished)
	d.timeline("fresh")
	for _, id := range ids {
		given(d.decide(id, service.SendChain))
		d.reaches(id, queue.PhasePublished)
	}
	d.timeline("fresh | offline | scheduled")
	expect(d, "intents that still need a person", given(d.Status(d.ctx)).Views[service.NeedsYou], 0)
}

func TestAScheduledPostIsMadeAtItsTime(t *testing.T) {
	d := newDesk(t, "")
	draft := threadOf("later")
	draft.SendAt = time.Now().Add(48 * time.Hour)
	id := d.post(draft)
	expect(d, "it has an intent", d.reaches(id, queue.PhaseScheduled).Intent != nil, false)
	d.until(id, "the service stays for it", func(service.Post) bool { return d.host.Service().Busy() })
	d.mastodon.Advance(48 * time.Hour)
	d.ahead.Add(int64(48 * time.Hour))
	d.reaches(id, queue.PhasePublished)
	d.timeline("later")
}

func TestARestoredChainAsksBeforeEachStep(t *testing.T) {
	d := newDesk(t, "")
	draft := threadOf("one", "two")
	draft.SendAt = time.Now().Add(time.Hour)
	id := d.post(draft)
	d.stop()
	store := given(storage.Open(filepath.Join(d.home, "indoubt.db")))
	d.ok(store.Update((*storage.Tx).RestorePosts))
	d.ok(store.Close())
	d.start()
	d.later(time.Hour)
	for step, published := range []string{"", "one"} {
		d.until(id, "it asks", func(post service.Post) bool {
			return post.Chains[0].Phase == queue.PhaseAsking && post.Chains[0].Step == step
		})
		d.timeline(published)
		given(d.decide(id, service.SendChain))
	}
	d.reaches(id, queue.PhasePublished)
}

func TestADatedPostThatWaitedIsDatedAnew(t *testing.T) {
	d := newDesk(t, "")
	pds := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"did": "did:plc:w", "accessJwt": "access-token", "uri": "at://did:plc:w/app.bsky.feed.post/1", "cid": "c", "commit": {}}`)
	})
	proxy := d.connect("b", "bluesky", pds, "auth.user = \"w.test\"\n")
	proxy.Offline()
	draft := threadOf("on the train")
	draft.Destinations = []string{"b"}
	id := d.post(draft)
	d.later(time.Hour)
	d.until(id, "it is parked", func(post service.Post) bool { return post.Chains[0].Intent.Held })
	d.ok(proxy.Online())
	d.reaches(id, queue.PhasePublished)
	var sent struct{ Record struct{ CreatedAt time.Time } }
	d.ok(json.Unmarshal(proxy.Writes()[0].Body, &sent))
	expect(d, "writes on the wire", len(proxy.Writes()), 1)
	expect(d, "it bears the later date", time.Until(sent.Record.CreatedAt) > 50*time.Minute, true)
}

func TestWhatCannotBePostedIsReportedAndNothingIsQueued(t *testing.T) {
	d := newDesk(t, "")
	d.connect("unsigned", "mastodon", d.mastodon, "")
	d.ok(os.Remove(filepath.Join(d.home, "unsigned.secret")))
	for cause, spoil := range map[string]func(*queue.Draft){
		"post 2 is 1 character too long": func(draft *queue.Draft) { draft.Entries[1].Text = strings.Repeat("é", 501) },
		"unsigned is not signed in":      func(draft *queue.Draft) { draft.Destinations = []string{"m", "unsigned"} },
		"no longer kept":                 func(draft *queue.Draft) { draft.Entries[1].Pictures = []queue.Picture{{SHA256: "00"}} },
		"has passed":                     func(draft *queue.Draft) { draft.NotAfter = time.Now().Add(-time.Hour) },
	} {
		draft := threadOf("one", "two")
		spoil(&draft)
		if _, err := d.Post(d.ctx, service.PostOrder{Draft: draft}); refusedAs(0, err) != queue.Invalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	expect(d, "intents", len(given(d.List(d.ctx, service.Query{})).Intents), 0)
}

func TestAnIssueAndATypedRequest(t *testing.T) {
	d := newDesk(t, "")
	github := mimic.NewGitHub()
	d.connect("g", "github", github, "[check]\nevery = \"20ms\"\n").Fail(faultproxy.LoseAnswer)
	draft := threadOf("# It breaks\n\nLike this.", "And this.")
	draft.Destinations, draft.Repository = []string{"g"}, "owner/name"
	d.reaches(d.post(draft), queue.PhasePublished)
	issues := github.Issues()
	expect(d, "the issue", len(issues) == 1 && issues[0].Title == "It breaks" && strings.HasPrefix(issues[0].Body, "Like this.\n\n---\n\nAnd this."), true)

	plain := d.connect("plain", "http", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), "auth.type = \"bearer\"\n")
	draft = threadOf()
	draft.Destinations, draft.Request = []string{"plain"}, queue.TypedRequest{Method: "put", Path: "/a?api_key=hunter2", Headers: "Authorization: Bearer hunter2", Body: "{ }"}
	given(d.SaveDraft(d.ctx, draft))
	expect(d, "a typed secret is refused", refusedAs(d.Post(d.ctx, service.PostOrder{Draft: draft})), queue.Invalid)
	expect(d, "the store holds it", bytes.Contains(given(os.ReadFile(filepath.Join(d.home, "indoubt.db"))), []byte("hunter2")), false)
	draft.Request.Path, draft.Request.Headers = "/a", "X-Trace: 1\n"
	d.reaches(d.post(draft), queue.PhasePublished)
	write := plain.Writes()[0]
	expect(d, "the request", write.Method+write.Path+write.Header.Get("X-Trace")+string(write.Body), "PUT/a1{ }")
}

func TestAPictureIsKeptWhileADraftNamesIt(t *testing.T) {
	d := newDesk(t, "")
	draft := threadOf("one")
	draft.Entries[0].Pictures = d.picture("grey")
	given(d.SaveDraft(d.ctx, draft))
	d.later(72 * time.Hour)
	d.reaches(d.post(threadOf("another")), queue.PhasePublished)
	id := d.post(draft)
	d.until(id, "its picture is removed", func(service.Post) bool {
		return refusedAs(d.Thumbnail(d.ctx, draft.Entries[0].Pictures[0].SHA256)) == queue.Missing
	})
	d.timeline("another | one")
}
