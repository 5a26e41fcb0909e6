package service

// Publishing keeps drafts and posts them.
type Publishing interface{}
