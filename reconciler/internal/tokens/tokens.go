// Package tokens keeps the gateway's tokens, each in a file of the home.
package tokens

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
)

// A token is idt_HOLDER_RANDOM, in a file named for its holder.
const (
	tokenPrefix = "idt_"
	// tokensFolder is apart from the store, which holds no secret and is copied into backups.
	tokensFolder = "gateway-tokens"
	// metricsHolder can name no destination.
	metricsHolder = "_metrics"
)

var errNoToken = errors.New("holds no token; make a new one with --rotate")

// Issue makes the token on first use.
func Issue(files disk.Files, home string, order model.TokenOrder) (model.Token, error) {
	holder := order.Destination
	if order.Metrics == (holder != "") {
		return model.Token{}, queue.Refuse(queue.Invalid, "a token is for one destination or for the metrics; "+
			"name a destination, or give --metrics")
	}
	if order.Metrics {
		holder = metricsHolder
	} else if err := requireDestination(home, holder); err != nil {
		return model.Token{}, err
	}
	token, err := readToken(home, holder)
	if order.Rotate || errors.Is(err, fs.ErrNotExist) {
		token, err = writeToken(files, home, holder, order.Rotate)
	}
	if err != nil {
		return model.Token{}, fmt.Errorf("keep the gateway's token: %w", err)
	}
	if strings.HasPrefix(token, hashedPrefix) {
		return model.Token{}, queue.Refuse(queue.Blocked, "this token was shown when it was made, and the database keeps only its hash; "+
			"--rotate makes a new one, and ends the old")
	}
	return model.Token{Token: token}, nil
}

func requireDestination(home, name string) error {
	if err := destination.ValidName(name); err != nil {
		return err
	}
	if _, err := os.Stat(registry.File(home, name)); err != nil {
		return queue.Refuse(queue.Invalid, "there is no destination %q; `indoubt destination list` shows those that exist", name)
	}
	return nil
}

func tokenFile(home, holder string) string { return filepath.Join(home, tokensFolder, holder) }

// readToken gives the token, or its hashed form where only that is kept.
func readToken(home, holder string) (string, error) {
	path := tokenFile(home, holder)
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if strings.HasPrefix(token, hashedPrefix) {
		return token, nil
	}
	present, err := presentHolder(home, token)
	if err == nil && present != holder {
		return "", fmt.Errorf("%s %w", path, errNoToken)
	}
	return token, err
}

// writeToken puts a whole file in place. Unless it is to replace one, a token that another process has just made stands.
func writeToken(files disk.Files, home, holder string, replace bool) (string, error) {
	token := tokenPrefix + holder + "_" + strings.ToLower(rand.Text())
	kept := token
	if files.Shared() {
		kept = hashedPrefix + digestOf(token)
	}
	err := files.Write(tokenFile(home, holder), []byte(kept+"\n"), replace)
	if !replace && errors.Is(err, fs.ErrExist) {
		return readToken(home, holder)
	}
	return token, err
}

// holderOf is empty for what does not have the form of a token.
func holderOf(token string) string {
	const randomLengthMin = 26
	rest, prefixed := strings.CutPrefix(token, tokenPrefix)
	end := strings.LastIndexByte(rest, '_')
	if !prefixed || end < 0 || len(rest)-end <= randomLengthMin || rest[:end] != metricsHolder && destination.ValidName(rest[:end]) != nil {
		return ""
	}
	return rest[:end]
}

// Check reads the token's file each time, so that a rotation holds at once.
func Check(home, offered string) (model.Grant, bool, error) {
	if holderOf(offered) == "" {
		return model.Grant{}, false, nil
	}
	var token string
	holder, err := presentHolder(home, offered)
	if err == nil {
		token, err = readToken(home, holder)
	}
	failure, unread := errors.AsType[*fs.PathError](err)
	matches := err == nil && subtle.ConstantTimeCompare([]byte(digestOf(token)), []byte(digestOf(offered))) == 1
	switch {
	case unread && !errors.Is(err, fs.ErrNotExist):
		// The path is left out, since the caller may be anyone.
		return model.Grant{}, false, fmt.Errorf("the gateway cannot read its tokens: %w", failure.Err)
	case errors.Is(err, errNoToken):
		return model.Grant{}, false, fmt.Errorf("the gateway's token file %w", errNoToken)
	case !matches:
		return model.Grant{}, false, nil
	}
	return grantOf(holder), true, nil
}

func grantOf(holder string) model.Grant {
	if holder == metricsHolder {
		return model.Grant{Metrics: true}
	}
	return model.Grant{Destination: holder}
}
