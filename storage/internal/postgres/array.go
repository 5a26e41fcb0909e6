package postgres

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"
)

// arrayHeaderBytes is five numbers: the dimensions, whether there are nulls, the items' type, their count, and the first index.
const arrayHeaderBytes = 20

// byteaArray is a bytea[] in PostgreSQL's binary form. A commit has thousands of items, which pgx would encode by reflection.
type byteaArray struct {
	encoded []byte
	count   uint32
}

// passArraysAsBytes lets a session take byteaArray.parameter where a statement wants a bytea[].
func passArraysAsBytes(types *pgtype.Map) {
	types.RegisterType(&pgtype.Type{Name: "_bytea", OID: pgtype.ByteaArrayOID, Codec: pgtype.ByteaCodec{}})
}

// add takes nil for a null.
func (a *byteaArray) add(item []byte) {
	const null = 1<<32 - 1
	if a.encoded == nil {
		a.encoded = make([]byte, arrayHeaderBytes)
	}
	length := uint32(len(item))
	if item == nil {
		length = null
	}
	a.encoded = binary.BigEndian.AppendUint32(a.encoded, length)
	a.encoded = append(a.encoded, item...)
	a.count++
}

// parameter is for an array that has items. The server finds the nulls by itself, whatever the header says.
func (a *byteaArray) parameter() []byte {
	for n, number := range []uint32{1, 1, pgtype.ByteaOID, a.count, 1} {
		binary.BigEndian.PutUint32(a.encoded[4*n:], number)
	}
	return a.encoded
}
