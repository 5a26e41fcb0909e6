package service

// Gateway is what the gateway needs.
type Gateway interface{}
