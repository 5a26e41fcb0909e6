package service

// Publishing keeps drafts and posts them.
type Publishing interface{}

type publishingState struct{}

func (*publishingState) busy() bool { return false }

func (s *Service) startPublishing() {}
