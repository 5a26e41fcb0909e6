// Package interop holds the tests that run indoubt against other people's servers, and against our mimics of
// those that cannot be run. It is a module of its own so that their dependencies stay out of the product's.
package interop
