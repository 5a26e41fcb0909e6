// Package hardship holds only tests. They run the real program against full disks, damaged stores,
// publishers that misbehave and input past its limits.
package hardship
