//go:build darwin || windows

package secrets

func reachable() bool { return true }
