//go:build sqlite

package main

// SQLite in C is faster than its translation to Go. It takes minutes to compile, which the tag spares `make test`.
import _ "github.com/mattn/go-sqlite3"
