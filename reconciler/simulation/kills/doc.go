// Package kills has one test, which kills the real program with SIGKILL again and again while callers load it,
// and then holds its store against what the callers were told and what the publishers did.
//
// A killed process loses its memory and keeps what it has handed to the operating system, so this shows nothing
// about a power cut.
package kills
