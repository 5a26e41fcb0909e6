//go:build !darwin && !windows

package secrets

import "github.com/godbus/dbus/v5"

// reachable reports whether there is a session bus. Without one, go-keyring would launch a bus and leave it running.
func reachable() bool {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return false
	}
	_ = bus.Close()
	return true
}

// Unlocked looks at the collection that go-keyring would use: login, or else the default one.
func (systemKeyring) Unlocked() bool {
	if !reachable() {
		return false
	}
	bus, err := dbus.SessionBus()
	if err != nil {
		return false
	}
	for _, path := range []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login", "/org/freedesktop/secrets/aliases/default"} {
		var locked bool
		if bus.Object("org.freedesktop.secrets", path).StoreProperty("org.freedesktop.Secret.Collection.Locked", &locked) == nil {
			return !locked
		}
	}
	return false
}
