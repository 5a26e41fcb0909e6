package compose

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"
)

// orientation is Exif's number for how a picture must be turned. Up to 1 it is upright.
type orientation uint16

func (o orientation) sideways() bool { return o >= 5 }

func (o orientation) upright(from *image.RGBA) *image.RGBA {
	if o <= 1 {
		return from
	}
	width, height := from.Rect.Dx(), from.Rect.Dy()
	if o.sideways() {
		width, height = height, width
	}
	to := image.NewRGBA(image.Rect(0, 0, width, height))
	mirrored, flipped := slices.Contains([]orientation{2, 3, 6, 7}, o), slices.Contains([]orientation{3, 4, 7, 8}, o)
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if mirrored {
				fromX = width - 1 - x
			}
			if flipped {
				fromY = height - 1 - y
			}
			if o.sideways() {
				fromX, fromY = fromY, fromX
			}
			to.SetRGBA(x, y, from.RGBAAt(fromX, fromY))
		}
	}
	return to
}

// withoutMetadata drops Exif and XMP, which say where a photo was taken, and leaves the pixels' bytes alone.
// A PDS serves a blob exactly as it was given.
func withoutMetadata(format string, file []byte) ([]byte, orientation) {
	switch format {
	case "jpeg":
		return cleanJPEG(file)
	case "png":
		return cleanPNG(file), 0
	case "webp":
		return cleanWebP(file), 0
	}
	return file, 0
}

const exifHeader = "Exif\x00\x00"

func cleanJPEG(file []byte) ([]byte, orientation) {
	const exifOrXMP, photoshop, comment, scan = 0xe1, 0xed, 0xfe, 0xda
	clean, rest := slices.Clone(file[:2]), file[2:]
	var turn orientation
	for len(rest) >= 4 && rest[0] == 0xff && rest[1] != scan {
		if rest[1] == 0xff {
			rest = rest[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		switch tiff, isExif := bytes.CutPrefix(rest[4:end], []byte(exifHeader)); {
		case rest[1] == exifOrXMP && isExif && turn == 0:
			if turn = readOrientation(tiff); turn > 1 {
				clean = append(clean, onlyOrientation(turn)...)
			}
		case rest[1] != exifOrXMP && rest[1] != photoshop && rest[1] != comment:
			clean = append(clean, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(clean, rest...), turn
}

func readOrientation(tiff []byte) orientation {
	const headerBytes, fieldBytes, orientationTag = 8, 12, 0x0112
	if len(tiff) < headerBytes {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(tiff[4:]))
	if start+2 > int64(len(tiff)) {
		return 0
	}
	fields := tiff[start+2:]
	for count := order.Uint16(tiff[start:]); count > 0 && len(fields) >= fieldBytes; count, fields = count-1, fields[fieldBytes:] {
		if value := order.Uint16(fields[8:]); order.Uint16(fields) == orientationTag && value <= 8 {
			return orientation(value)
		}
	}
	return 0
}

// onlyOrientation is an Exif segment with that one field.
func onlyOrientation(turn orientation) []byte {
	const before = "\xff\xe1\x00\x22" + exifHeader + "MM\x00\x2a\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01"
	return append(binary.BigEndian.AppendUint16([]byte(before), uint16(turn)), 0, 0, 0, 0, 0, 0)
}

func cleanPNG(file []byte) []byte {
	const signatureBytes, framingBytes = 8, 12
	clean, rest := slices.Clone(file[:signatureBytes]), file[signatureBytes:]
	for len(rest) >= framingBytes {
		end := int64(binary.BigEndian.Uint32(rest)) + framingBytes
		if end > int64(len(rest)) {
			break
		}
		if !slices.Contains([]string{"eXIf", "iTXt", "tEXt", "zTXt"}, string(rest[4:8])) {
			clean = append(clean, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(clean, rest...)
}

func cleanWebP(file []byte) []byte {
	const headerBytes, framingBytes, metadataFlags = 12, 8, 0x0c
	clean, rest := slices.Clone(file[:headerBytes]), file[headerBytes:]
	for len(rest) > framingBytes {
		end := min((int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1+framingBytes, int64(len(rest)))
		start, name := len(clean), string(rest[:4])
		if name != "EXIF" && name != "XMP " {
			clean = append(clean, rest[:end]...)
		}
		if name == "VP8X" && end > framingBytes {
			clean[start+framingBytes] &^= metadataFlags
		}
		rest = rest[end:]
	}
	binary.LittleEndian.PutUint32(clean[4:], uint32(len(clean)-framingBytes))
	return clean
}
