package nostr

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// The example key of NIP-19, in both forms.
const (
	exampleNsec = "nsec1vl029mgpspedva04g90vltkh6fvh240zqtv9k0t9af8935ke9laqsnlfe5"
	exampleHex  = "67dea2ed018072d675f5415ecfaed7d2597555e202d85b3d65ea4e58d2d92ffa"
	examplePub  = "7e7e9c42a91bfef19fa929e5fda1b72e0ebc1a4c1141673e2794234d86addf4e"
)

func TestAKeyIsReadInBothFormsAndASlipIsRefused(t *testing.T) {
	for _, secret := range []string{exampleNsec, strings.ToUpper(exampleNsec), exampleHex} {
		if signer, err := NewSigner(secret); err != nil || signer.PublicKey() != examplePub {
			t.Errorf("%s: %v", secret, err)
		}
	}
	for _, secret := range []string{strings.Replace(exampleNsec, "029", "092", 1), "npub1" + exampleNsec[5:], exampleHex[2:], strings.Repeat("0", 64), strings.Repeat("f", 64)} {
		if _, err := NewSigner(secret); err == nil || strings.Contains(err.Error(), secret[8:20]) {
			t.Errorf("%s: %v", secret, err)
		}
	}
}

func TestTheIDEscapesOnlyWhatTheProtocolDoes(t *testing.T) {
	signer, _ := NewSigner(exampleHex)
	event, err := signer.Sign(Event{CreatedAt: 7, Kind: 1, Tags: [][]string{{"t", "<&>"}}, Content: "é\u2028\"\\\n"})
	want := sha256.Sum256([]byte(`[0,"` + examplePub + `",7,1,[["t","<&>"]],"é` + "\u2028" + `\"\\\n"]`))
	if err != nil || event.ID != hex.EncodeToString(want[:]) {
		t.Errorf("%+v, %v", event, err)
	}
}

func FuzzSign(f *testing.F) {
	f.Add(exampleNsec, "hello")
	f.Add("nsec1", "")
	f.Fuzz(func(t *testing.T, secret, content string) {
		signer, err := NewSigner(secret)
		if err != nil || !utf8.ValidString(content) {
			return
		}
		signed, _ := signer.Sign(Event{Content: content})
		text, _ := json.Marshal(signed)
		var event Event
		if json.Unmarshal(text, &event) != nil || event.Verify() != nil {
			t.Fatalf("%s", text)
		}
		if event.Content += "!"; event.Verify() == nil {
			t.Fatal("a changed event verifies")
		}
	})
}
