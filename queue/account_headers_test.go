package queue

import "testing"

func TestTheLastTellingWordOfAHeadersNameDecides(t *testing.T) {
	for name, want := range map[string]bool{
		"Stripe-Account": true, "X-Org": true, "x_orgid": true, "X-MerchantId": true, "X-Request-Tenant": true, "X-Signature-Merchant-Id": true,
		"X-Merchant-Request-Id": false, "X-Merchant-Signature": false, "X-Tenant-Trace": false, "X-Forge": false, "Accept": false,
	} {
		if got := NamesAccount(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAccountHeadersDifferOnlyWhereARequestReliesOnThem(t *testing.T) {
	with := func(name, value string) AccountHeaders { return AccountHeadersOf(map[string][]string{name: {value}}) }
	own := []Header{{Name: "x-tenant", Value: "own"}}
	for name, each := range map[string]struct {
		was, is AccountHeaders
		request []Header
		want    bool
	}{
		"the same":          {was: with("X-Tenant", "a"), is: with("X-Tenant", "a")},
		"edited":            {was: with("X-Tenant", "a"), is: with("X-Tenant", "b"), want: true},
		"added":             {was: AccountHeadersOf(nil), is: with("X-Tenant", "a"), want: true},
		"removed":           {was: with("X-Tenant", "a"), is: AccountHeadersOf(nil), want: true},
		"another header":    {was: with("X-Version", "1"), is: with("X-Version", "2")},
		"the request's own": {was: with("X-Tenant", "a"), is: with("X-Tenant", "b"), request: own},
		"not known":         {is: with("X-Tenant", "a")},
	} {
		if got := each.was.DifferFor(each.request, each.is); got != each.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
