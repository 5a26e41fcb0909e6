// Package sdktest drives the built program with clients that were not written for it, and runs the recipes in the manual.
// It is a module of its own so that the product does not depend on an SDK.
package sdktest
