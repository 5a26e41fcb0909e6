module github.com/indoubt/indoubt/ui/gateway/sdktest

go 1.26.8

require (
	github.com/indoubt/indoubt v0.0.0
	github.com/stripe/stripe-go/v84 v84.4.1
)

replace github.com/indoubt/indoubt => ../../..
