package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// bbolt trusts its file: it faults on one that is cut short, and may loop for ever on a wrong page number.
// So a file that may be damaged is read here instead, with plain reads and every length checked.
// The layout is version 2 of bbolt's format, in the machine's byte order.
const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2

	pageHeaderBytes   = 16 // id, kind, count, overflow
	elementBytes      = 16
	bucketHeaderBytes = 16 // root page, sequence
	metaBytes         = 64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01

	// pageBytesMax is more than a page with its overflow can hold when bodies keep to their limit.
	pageBytesMax = 1 << 30
)

var (
	native = binary.NativeEndian

	errNoHead = errors.New("both of its header pages are unreadable, or it is not a store")
)

// snapshot is the file as one commit left it.
type snapshot struct {
	file                          io.ReaderAt
	fileBytes, pageSize           int64
	root, freelist, pages, commit uint64
}

func (s snapshot) bytes() int64 { return int64(s.pages) * s.pageSize }

func (s snapshot) isCutShort() bool { return s.fileBytes < s.bytes() }

func snapshotOf(file *os.File) (snapshot, error) {
	info, err := file.Stat()
	if err != nil {
		return snapshot{}, err
	}
	if info.Size() == 0 {
		return snapshot{}, errors.New("its file is empty")
	}
	return readSnapshot(file, info.Size())
}

// readSnapshot finds the newest commit whose meta page is sound, as bbolt would.
func readSnapshot(file io.ReaderAt, size int64) (snapshot, error) {
	first, sound := readMeta(file, size, 0)
	if sound {
		if second, sound := readMeta(file, size, first.pageSize); sound && second.commit > first.commit {
			return second, nil
		}
		return first, nil
	}
	for pageSize := int64(1 << 10); pageSize <= 1<<16; pageSize *= 2 {
		if second, sound := readMeta(file, size, pageSize); sound && second.pageSize == pageSize {
			return second, nil
		}
	}
	return snapshot{}, errNoHead
}

func readMeta(file io.ReaderAt, size, offset int64) (snapshot, bool) {
	meta := make([]byte, metaBytes)
	if _, err := file.ReadAt(meta, offset+pageHeaderBytes); err != nil {
		return snapshot{}, false
	}
	sum := fnv.New64a()
	_, _ = sum.Write(meta[:metaBytes-8])
	found := snapshot{
		file: file, fileBytes: size, pageSize: int64(native.Uint32(meta[8:])),
		root: native.Uint64(meta[16:]), freelist: native.Uint64(meta[32:]), pages: native.Uint64(meta[40:]), commit: native.Uint64(meta[48:]),
	}
	return found, native.Uint32(meta) == boltMagic && native.Uint32(meta[4:]) == boltVersion && native.Uint64(meta[56:]) == sum.Sum64() &&
		found.pageSize >= 1<<10 && found.pageSize <= 1<<16 && found.pages < 1<<40
}

// page is one page with its overflow, or a small bucket's page inside its parent's value.
type page []byte

func (p page) kind() uint16 { return native.Uint16(p[8:]) }
func (p page) count() int   { return int(native.Uint16(p[10:])) }

// readable is how many pages the commit has and the file still holds.
func (s snapshot) readable() uint64 { return min(s.pages, uint64(s.fileBytes/s.pageSize)) }

func (s snapshot) page(id uint64) (page, error) {
	if id < 2 || id >= s.readable() {
		return nil, fmt.Errorf("page %d lies outside the file", id)
	}
	content := make(page, s.pageSize)
	if _, err := s.file.ReadAt(content, int64(id)*s.pageSize); err != nil {
		return nil, fmt.Errorf("page %d: %w", id, err)
	}
	overflow := int64(native.Uint32(content[12:]))
	if native.Uint64(content) != id || id+uint64(overflow) >= s.readable() || overflow*s.pageSize > pageBytesMax {
		return nil, fmt.Errorf("page %d has a wrong header", id)
	}
	if overflow > 0 {
		content = make(page, (overflow+1)*s.pageSize)
		if _, err := s.file.ReadAt(content, int64(id)*s.pageSize); err != nil {
			return nil, fmt.Errorf("page %d: %w", id, err)
		}
	}
	return content, nil
}

// element is a key with a value, a bucket or a child page.
type element struct {
	key, value []byte
	isBucket   bool
	child      uint64
}

// element reports false for one that does not fit in its page.
func (p page) element(index int) (element, bool) {
	at := int64(pageHeaderBytes + index*elementBytes)
	if at+elementBytes > int64(len(p)) {
		return element{}, false
	}
	field := func(n int64) int64 { return int64(native.Uint32(p[at+4*n:])) }
	found := element{child: native.Uint64(p[at+8:])}
	flags, start, keyBytes, valueBytes := int64(0), at+field(0), field(1), int64(0)
	if p.kind() == leafPage {
		flags, start, keyBytes, valueBytes = field(0), at+field(1), field(2), field(3)
	}
	if keyBytes == 0 || keyBytes > 1<<15 || start+keyBytes+valueBytes > int64(len(p)) {
		return element{}, false
	}
	found.key, found.value, found.isBucket = p[start:start+keyBytes], p[start+keyBytes:start+keyBytes+valueBytes], flags&bucketFlag != 0
	return found, true
}

// freePages lists the pages that the next commit may write over.
func (s snapshot) freePages() (ids []uint64, list page, err error) {
	if list, err = s.page(s.freelist); err != nil {
		return nil, nil, err
	}
	wrong := errors.New("the list of free pages is wrong")
	count, content := uint64(list.count()), list[pageHeaderBytes:]
	if count == 0xFFFF {
		count, content = native.Uint64(content), content[8:]
	}
	if list.kind() != freelistPage || count > uint64(len(content)/8) {
		return nil, nil, wrong
	}
	for n := range count {
		id := native.Uint64(content[8*n:])
		if id < 2 || id >= s.pages || n > 0 && id <= ids[n-1] {
			return nil, nil, wrong
		}
		ids = append(ids, id)
	}
	return ids, list, nil
}
