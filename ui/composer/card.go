//go:build !headless

package composer

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

const (
	pictureShape look.Shape = "M2 3H14V13H2ZM2.2 11L6 7.2L9.2 10.4L11 8.6L13.8 11.4M10.6 5.6H11V6H10.6Z"

	thumbnailWidth, thumbnailHeight = 84, 60
	// littleRoom is when a count starts to call for attention.
	littleRoom = 20
)

// card is one post of a thread.
type card struct {
	e                          *editor
	n                          int
	box, tools, rooms, remarks *look.Box
	pictures                   *look.Box
	addPicture                 *look.Button
	area                       *area
	alts                       []*look.Entry
	// lastLine is where the counts, which wrap, ended when they were last shown.
	lastLine float32
	shown    []service.Remark
}

func newCard(e *editor, n int) *card {
	entry, placeholder := &e.content.Entries[n], "What is on your mind?"
	if n > 0 {
		placeholder = "Go on…"
	}
	c := &card{e: e, n: n, rooms: look.Flow(2).AtEnd().Padded(0, 6).Growing(), remarks: look.Column(4), area: e.newArea(placeholder, 3, &entry.Text)}
	c.area.onCursor = func() { e.active = n }
	c.pictures, c.addPicture = look.Column(6), look.NewButton("Picture", look.Quiet, func() { e.choosePicture(n) }).WithIcon(pictureShape)
	c.drawPictures()
	body := look.Column(6, c.area.box, c.pictures).Growing()
	c.tools = look.Row(4, c.addPicture).AtTop()
	c.box = look.Row(10).AtTop()
	if len(e.content.Entries) > 1 {
		c.tools.Add(look.NewButton("Remove post", look.Quiet, func() { e.removeEntry(n) }).WithIcon(look.Cross))
		c.box.Add(numeral(n))
	}
	c.box.Add(body.Add(c.tools.Add(c.rooms), c.remarks))
	return c
}

// numeral numbers a post in a thread.
func numeral(n int) *look.Box {
	return look.Row(0, look.Grow(look.Line(fmt.Sprint(n+1), look.Caption.In(look.Accent).Aligned(fyne.TextAlignCenter)))).Wide(24).Tall(24).Filled(look.AccentWash).Rounded()
}

// thumbnail fills itself when the service has answered. A picture that is no longer kept leaves an icon.
func (p *Pane) thumbnail(picture queue.Picture) *look.Box {
	frame := look.Column(0, look.Grow(), look.NewIcon(pictureShape, look.Muted), look.Grow()).Wide(thumbnailWidth).Tall(thumbnailHeight).Filled(look.MutedWash).Rounded()
	ask(p, func(ctx context.Context, ops service.Operations) ([]byte, error) {
		return ops.Thumbnail(ctx, picture.SHA256)
	}, func(jpeg []byte, err error) {
		if err == nil {
			image := &canvas.Image{Resource: fyne.NewStaticResource(picture.SHA256+".jpg", jpeg), FillMode: canvas.ImageFillContain}
			image.SetMinSize(fyne.NewSize(thumbnailWidth, thumbnailHeight))
			frame.Set(image)
		}
	})
	return frame
}

// drawPictures is for pictures that are added or shrunk. It keeps every field, since the writer may be typing in one.
func (c *card) drawPictures() {
	var rows []fyne.CanvasObject
	for m := range c.e.content.Entries[c.n].Pictures {
		if m == len(c.alts) {
			c.alts = append(c.alts, c.newAlt(m))
		}
		rows = append(rows, c.pictureRow(m))
	}
	c.pictures.Set(rows...)
	c.addPicture.Enabled(len(rows) < queue.PicturesMax)
}

func (c *card) newAlt(m int) *look.Entry {
	e, entry := c.e, &c.e.content.Entries[c.n]
	alt := look.NewEntry("Describe it for those who cannot see it", entry.Pictures[m].Alt)
	alt.OnChanged = func(text string) {
		entry.Pictures[m].Alt = text
		e.changed()
	}
	alt.OnCursorChanged = func() {
		if e.noteCursor(alt) {
			e.active = c.n
		}
	}
	return alt
}

func (c *card) pictureRow(m int) *look.Box {
	e, entry := c.e, &c.e.content.Entries[c.n]
	picture, alt := entry.Pictures[m], c.alts[m]
	remove := look.NewButton("", look.Quiet, func() {
		entry.Pictures, e.active = slices.Delete(entry.Pictures, m, m+1), c.n
		e.drawThread()
	}).WithIcon(look.Cross)
	facts := fmt.Sprintf("%s · %d × %d · %s", picture.Name, picture.Width, picture.Height, display.Bytes(picture.Size))
	return look.Row(10, e.p.thumbnail(picture), look.Column(4, look.Row(4, look.Grow(alt), remove), look.Line(facts, look.Small)).Growing())
}

// showProofs reports whether the card's height may have changed.
func (c *card) showProofs() bool {
	var rooms []fyne.CanvasObject
	if left := c.e.proofs.Left; c.n < len(left) {
		for _, room := range left[c.n] {
			style := look.Small.In(look.Strong)
			if room.Characters < 0 {
				style = style.In(look.Danger).Heavy()
			} else if room.Characters <= littleRoom {
				style = style.In(look.Warn).Heavy()
			}
			rooms = append(rooms, look.Row(4, look.Column(0).Wide(6), look.Line(queue.Shorten(room.Destination, 16), look.Small), look.Line(fmt.Sprint(room.Characters), style)))
		}
	}
	c.rooms.Set(rooms...)
	var lastLine float32
	if len(rooms) > 0 {
		lastLine = rooms[len(rooms)-1].Position().Y
	}
	moved := lastLine != c.lastLine
	c.lastLine = lastLine
	c.tools.Refresh()

	// The counts speak for the text, so only the pictures need words of their own.
	remarks := slices.DeleteFunc(slices.Clone(c.e.proofs.Remarks), func(remark service.Remark) bool { return remark.Entry != c.n+1 || remark.Picture == 0 })
	if slices.Equal(remarks, c.shown) {
		return moved
	}
	var rows []fyne.CanvasObject
	for _, remark := range remarks {
		row := look.Row(8, look.Grow(look.Callout(look.Danger, sentence(remark))))
		if remark.ShrinkTo > 0 {
			row.Add(look.NewButton("Shrink it", look.Plain, func() { c.e.shrink(remark) }))
		}
		rows = append(rows, row)
	}
	c.shown = remarks
	c.remarks.Set(rows...)
	return true
}

func (e *editor) choosePicture(n int) {
	e.p.host.ChooseFile("Add a picture", "Add", func(path string) { e.addPictures(n, []string{path}) }, e.resume)
}

func readPicture(path string) ([]byte, error) {
	// Opening a pipe would block for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; choose a picture", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, service.PictureBytesMax+1))
}

// withPictures runs slow work on pictures, during which the draft cannot be posted without them.
func (e *editor) withPictures(work func(context.Context, service.Operations) ([]queue.Picture, error), done func([]queue.Picture)) {
	e.reading++
	e.showProofs()
	e.p.host.Changed()
	ask(e.p, work, func(pictures []queue.Picture, err error) {
		e.reading--
		// A draft that was discarded meanwhile has no entries.
		if len(pictures) > 0 && len(e.content.Entries) > 0 {
			done(pictures)
		}
		if err != nil {
			e.fail(err)
		}
		e.showProofs()
		e.p.host.Changed()
	})
}

func (e *editor) drawPictures() {
	for _, card := range e.cards {
		card.drawPictures()
	}
	e.box.Refresh()
	e.changed()
}

// addPictures asks for a description, unless the writer has gone on meanwhile.
func (e *editor) addPictures(n int, paths []string) {
	control := surface().Focused()
	_, edits := e.keeper.snapshot()
	e.withPictures(func(ctx context.Context, ops service.Operations) (added []queue.Picture, err error) {
		if len(paths) > queue.PicturesMax {
			return nil, fmt.Errorf("a post takes %d pictures; choose fewer", queue.PicturesMax)
		}
		for _, path := range paths {
			file, err := readPicture(path)
			if err != nil {
				return added, err
			}
			picture, err := ops.AddPicture(ctx, service.NewPicture{Name: path, File: file})
			if err != nil {
				return added, err
			}
			added = append(added, picture)
		}
		return added, nil
	}, func(added []queue.Picture) {
		n = min(n, len(e.content.Entries)-1)
		entry := &e.content.Entries[n]
		entry.Pictures = append(entry.Pictures, added...)
		_, editsNow := e.keeper.snapshot()
		if e.drawPictures(); e.form == threadForm && editsNow == edits && focused(control) {
			e.focus(e.cards[n].alts[len(entry.Pictures)-len(added)])
		}
	})
}

func (e *editor) shrink(remark service.Remark) {
	pictures := e.content.Entries[remark.Entry-1].Pictures
	if remark.Picture > len(pictures) {
		return
	}
	large := pictures[remark.Picture-1]
	// The button that asked for this is about to go.
	e.focus(e.cards[remark.Entry-1].alts[remark.Picture-1])
	e.withPictures(func(ctx context.Context, ops service.Operations) ([]queue.Picture, error) {
		small, err := ops.AddPicture(ctx, service.NewPicture{Name: large.Name, Shrink: large.SHA256, ShrinkTo: remark.ShrinkTo})
		if err != nil {
			return nil, err
		}
		return []queue.Picture{small}, nil
	}, func(shrunk []queue.Picture) {
		for _, entry := range e.content.Entries {
			for m, picture := range entry.Pictures {
				if picture.SHA256 == large.SHA256 {
					entry.Pictures[m], entry.Pictures[m].Alt = shrunk[0], picture.Alt
				}
			}
		}
		e.drawPictures()
	})
}
