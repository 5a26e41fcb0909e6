// Package guards shows that the simulation can fail. Its test breaks each guard of the queue and the reconciler
// in turn, and demands that a seed catches it. It runs only when asked: reconciler/simulation/soak guards.
//
// The source is never edited. One build, through an overlay, holds every break behind a switch.
package guards
