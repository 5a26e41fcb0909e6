// Package scenarios tests the service as its callers meet it: through the socket, on a real store,
// against a publisher that really loses answers.
package scenarios
