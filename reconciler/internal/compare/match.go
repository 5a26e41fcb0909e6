package compare

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/indoubt/indoubt/reconciler/internal/statement"
)

// hitsMax bounds an intent's rows that fit it, and those that do not. It is more than queue keeps.
const hitsMax = 64

// hit is a row that an intent has been given.
type hit struct {
	row         rowNumber
	byKey, byID bool
	// fits means that the row has the write's content, or that the content is not known.
	fits bool
	// status tells apart the rows that show one record at different stages.
	status uint32
}

// fate is what has become of a row.
type fate uint8

const (
	unexplained fate = iota
	given
	// shared rows fit several intents equally.
	shared
	// The rest are unexplained, although they show an intent's key or id.
	ofUnsent
	otherSign
	otherContent
)

// mark is as much of a row as stays in memory.
type mark struct {
	// at is in Unix seconds, and zero for a row without a time.
	at int64
	// id is zero for a row without one.
	id   digest
	fate fate
	// about is the intent whose key or id it shows.
	about *target
}

// matching gives each row to at most one intent: by key, then by remote id, then by content.
type matching struct {
	*index
	run   *run
	marks []mark
	// taken holds the ids of the records that are spoken for. Two rows with one id are one record.
	// A record that has an intent's key and content leads to that intent, and any other to nil.
	taken map[digest]*target
	// alike holds, for the content of each intent, the rows that have it and no key or id of ours.
	alike map[digest][]*likeRows
	// idsAreOurs means that the file names records as the publisher's answers did.
	idsAreOurs bool
	keysFound  bool
	// sameAmounts and minorAmounts count the named rows whose amount is the write's in major and in minor units.
	sameAmounts, minorAmounts int
}

func (r *run) match(ctx context.Context, intents *index) (*matching, error) {
	m := &matching{
		index: intents, run: r, marks: make([]mark, r.rows.count()), taken: map[digest]*target{}, alike: map[digest][]*likeRows{},
	}
	err := r.rows.each(func(number rowNumber, row statement.Row) error {
		if err := r.goOn(ctx, int(number)); err != nil {
			return err
		}
		return m.place(number, row)
	})
	if err != nil {
		return nil, err
	}
	if r.fields.amountGuessed && m.minorAmounts > m.sameAmounts {
		return nil, refuse("the amounts under %s seem to be in minor units; compare them with the request's own, as in "+
			"--match '$.amount=COLUMN', or say that they are in major units with --match amount=COLUMN",
			statement.ListColumns(r.reading.Used[statement.Value]))
	}
	if err := m.joinRowsOfOneRecord(); err != nil {
		return nil, err
	}
	m.shareOutLookAlikes()
	return m, nil
}

// joinRowsOfOneRecord is for a record whose key stands on only one of its rows. Another may say how it ended.
func (m *matching) joinRowsOfOneRecord() error {
	for n, marked := range m.marks {
		owner := m.taken[marked.id]
		if marked.fate != unexplained || owner == nil {
			continue
		}
		row, err := m.run.rows.read(rowNumber(n))
		if err != nil {
			return err
		}
		fitting, err := m.fitting(row, []holder{{target: owner}})
		if err != nil {
			return err
		}
		m.give(owner, hit{row: rowNumber(n), byKey: true, fits: len(fitting) > 0, status: statusOf(row)})
	}
	return nil
}

func statusOf(row statement.Row) uint32 { return crc32.ChecksumIEEE([]byte(row.Status)) }

func (m *matching) place(number rowNumber, row statement.Row) error {
	if !row.At.IsZero() {
		m.marks[number].at = row.At.Unix()
	}
	if row.ID != "" {
		m.marks[number].id = digestOf(row.ID)
	}
	var byKey []holder
	for _, key := range row.Keys {
		byKey = append(byKey, newest(m.byKey[key])...)
	}
	byID := slices.Concat(newest(m.byID[row.ID]), newest(m.byID[row.OtherID]))
	m.idsAreOurs = m.idsAreOurs || slices.ContainsFunc(byID, func(each holder) bool { return each.answered })
	placed, err := m.placeByName(number, row, byKey, byID, true)
	if err == nil && !placed {
		placed, err = m.placeByName(number, row, byID, byID, false)
	}
	if err != nil || placed {
		return err
	}
	return m.setAside(number, row)
}

// holdersMax bounds the work for a key that very many accounts share, or an id that every answer gave.
const holdersMax = 1000

func newest(holders []holder) []holder { return holders[max(0, len(holders)-holdersMax):] }

// placeByName gives a row to the one intent that its key or id leads to. It reports whether the row is spoken for.
func (m *matching) placeByName(number rowNumber, row statement.Row, holders, byID []holder, isKey bool) (bool, error) {
	if !slices.ContainsFunc(holders, isOwn) {
		return false, nil
	}
	m.keysFound = m.keysFound || isKey
	sent := those(holders, func(each holder) bool { return each.sent })
	if !slices.ContainsFunc(sent, isOwn) {
		m.speakFor(number, ofUnsent, holders[slices.IndexFunc(holders, isOwn)].target)
		return true, nil
	}
	hasID := func(each holder) bool { return slices.Contains(byID, holder{target: each.target}) }
	candidates := narrow(sent, hasID)
	fitting, err := m.fitting(row, candidates)
	if err != nil {
		return false, err
	}
	if len(fitting) > 0 {
		candidates = fitting
	}
	if !slices.ContainsFunc(candidates, isOwn) {
		return false, nil
	}
	chosen := candidates[len(candidates)-1]
	isOther := func(each holder) bool { return each.borrowed || !each.leadsTo(chosen.target) }
	// A list that was cut may have lost another that fits.
	if slices.ContainsFunc(candidates, isOther) || len(holders) >= holdersMax {
		m.shareName(number, candidates)
		return true, nil
	}
	m.countUnits(row, chosen.target)
	m.give(chosen.target, hit{row: number, byKey: isKey, byID: hasID(chosen), fits: len(fitting) > 0, status: statusOf(row)})
	return true, nil
}

// leadsTo reports whether the two are one intent, or this one has passed its key to the other.
// Two that both keep a key are at two accounts, even if an edit of key.scoped_by has left them with one scope.
func (t *target) leadsTo(later *target) bool {
	return t == later || t.identity == later.identity && t.freesKey
}

func isOwn(each holder) bool { return !each.borrowed }

func those(holders []holder, wanted func(holder) bool) []holder {
	return slices.DeleteFunc(slices.Clone(holders), func(each holder) bool { return !wanted(each) })
}

// narrow keeps the holders that pass a test, unless none does.
func narrow(holders []holder, preferred func(holder) bool) []holder {
	if !slices.ContainsFunc(holders, preferred) {
		return holders
	}
	return those(holders, preferred)
}

func (m *matching) fitting(row statement.Row, holders []holder) ([]holder, error) {
	var fitting []holder
	var found content
	var foundDigest digest
	for _, each := range holders {
		if found.shape != each.shape {
			var err error
			if found, err = m.run.contentOf(row, each.shape); err != nil {
				return nil, err
			}
			foundDigest = found.digest()
		}
		if each.unknown || foundDigest == each.content && each.takesCurrency(row.Amount.Currency) {
			fitting = append(fitting, each)
		}
	}
	return fitting, nil
}

func (m *matching) shareName(number rowNumber, holders []holder) {
	m.speakFor(number, shared, nil)
	for _, each := range those(holders, isOwn) {
		if each.sharedRows == 0 {
			each.sharedRow = number
		}
		each.sharedRows++
		each.sharedName = true
	}
}

func (m *matching) countUnits(row statement.Row, to *target) {
	if !to.shape.hasAmount() {
		return
	}
	switch row.Amount.Magnitude {
	case statement.Plain(to.amount.Value).Magnitude:
		m.sameAmounts++
	case statement.Plain(strings.Replace(to.amount.Value, ".", "", 1)).Magnitude:
		m.minorAmounts++
	}
}

func (m *matching) speakFor(number rowNumber, as fate, about *target) {
	marked := &m.marks[number]
	marked.fate, marked.about = as, about
	_, taken := m.taken[marked.id]
	if !taken && marked.id != (digest{}) {
		m.taken[marked.id] = nil
	}
}

// isFree reports whether neither a row nor another row of its record is spoken for.
func (m *matching) isFree(number rowNumber) bool {
	marked := m.marks[number]
	_, taken := m.taken[marked.id]
	return marked.fate == unexplained && !taken
}

func (m *matching) give(to *target, added hit) {
	m.speakFor(added.row, given, to)
	id := m.marks[added.row].id
	if added.byKey && added.fits && id != (digest{}) {
		m.taken[id] = to
	}
	alike := 0
	for _, earlier := range to.hits {
		if earlier.fits != added.fits {
			continue
		}
		alike++
		repeats := earlier.byKey == added.byKey && earlier.status == added.status
		if repeats && id != (digest{}) && m.marks[earlier.row].id == id {
			return
		}
	}
	if alike < hitsMax {
		to.hits = append(to.hits, added)
	}
}
