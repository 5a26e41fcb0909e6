package postgres

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgtype"
)

// byteaArray is the items of a bytea[], with nil for a null. A commit has thousands, which pgx would encode by reflection.
type byteaArray [][]byte

// passArraysAsBytes lets a session take byteaArray.parameter where a statement wants a bytea[].
func passArraysAsBytes(types *pgtype.Map) {
	types.RegisterType(&pgtype.Type{Name: "_bytea", OID: pgtype.ByteaArrayOID, Codec: pgtype.ByteaCodec{}})
}

// parameter gives PostgreSQL's binary form of an array that has items.
func (a byteaArray) parameter() []byte {
	const dimensions, mayHaveNulls, firstIndex, null = 1, 1, 1, math.MaxUint32
	header := []uint32{dimensions, mayHaveNulls, pgtype.ByteaOID, uint32(len(a)), firstIndex}
	size := 4 * (len(header) + len(a))
	for _, item := range a {
		size += len(item)
	}
	encoded := make([]byte, 0, size)
	for _, number := range header {
		encoded = binary.BigEndian.AppendUint32(encoded, number)
	}
	for _, item := range a {
		length := uint32(len(item))
		if item == nil {
			length = null
		}
		encoded = binary.BigEndian.AppendUint32(encoded, length)
		encoded = append(encoded, item...)
	}
	return encoded
}
