package service

// Maintenance looks after the store.
type Maintenance interface{}
