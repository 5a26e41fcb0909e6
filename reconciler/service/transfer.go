package service

// Transfers moves intents in and out as files.
type Transfers interface{}
