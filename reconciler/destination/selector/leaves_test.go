package selector

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestLeavesComeOutermostFirstAndThenByName(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, each := range []struct{ contentType, body, want string }{
		{"", `{"z":1,"in":{"b":"x\ty"},"\u0061":2.50}`, "a=2.50 z=1 b=x\ty"},
		{"", `{"a":1,"a":2,"b":3,"b":null}`, "a=2"},
		{"", `{"yes":true,"blank":"","list":[1],"nested":[[{"a":1}]],"none":[]}`, ""},
		{"", `[{"items":[{"sku":"first"},{"sku":"second"}]},{"a":1}]`, "sku=first"},
		{"", `{"a":{"b":{"third":1,"c":{"fourth":2}}}}`, "third=1"},
		{"", `"text"`, ""},
		{form, "to=ops&meta%5Border%5D=7", "to=ops order=7"},
		{form, "name=caf%E9&long=" + strings.Repeat("x", 2*leafBytesMax), "long=" + strings.Repeat("x", leafBytesMax) + " name=caf\xe9"},
		{"text/xml", "<note><to>ops</to></note>", "to=ops"},
	} {
		message := &Message{Header: http.Header{"Content-Type": {each.contentType}}, Body: []byte(each.body)}
		leaves, ok := message.Leaves(3)
		var got []string
		for _, leaf := range leaves {
			got = append(got, fmt.Sprintf("%s=%s", leaf.Name, leaf.Text))
		}
		if !ok || strings.Join(got, " ") != each.want {
			t.Errorf("%s gives %q, %v; want %q", each.body, got, ok, each.want)
		}
	}
	if _, ok := (&Message{Body: []byte("plain text")}).Leaves(3); ok {
		t.Error("plain text was taken for a document")
	}
}

func TestLeavesStopAtTheirLimit(t *testing.T) {
	var members []string
	for n := range leavesMax {
		members = append(members, fmt.Sprintf(`"%d":1`, n))
	}
	wide := "{" + strings.Join(members, ",") + "}"
	leaves, _ := (&Message{Body: []byte(`{"a":` + wide + `,"b":` + wide + "}")}).Leaves(3)
	if len(leaves) != leavesMax-2 {
		t.Errorf("got %d leaves, want %d", len(leaves), leavesMax-2)
	}
}
