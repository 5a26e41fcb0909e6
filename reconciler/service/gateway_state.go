package service

type gatewayState struct{}
