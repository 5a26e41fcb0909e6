package service

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const settingsFile = "settings.toml"

// settings is the home's own file. It is read at each use, so an edit needs no restart.
type settings struct {
	Alerts struct {
		// Command is a program and its arguments. No shell reads it.
		Command []string `toml:"command"`
	} `toml:"alerts"`
}

func (s *Service) settings() (settings, error) {
	var read settings
	path := filepath.Join(s.options.Home, settingsFile)
	text, err := readSmallFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return read, nil
	}
	if err != nil {
		return read, err
	}
	plain := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop))
	err = toml.NewDecoder(plain).DisallowUnknownFields().Decode(&read)
	if problem, located := errors.AsType[*toml.DecodeError](err); located {
		line, _ := problem.Position()
		cause := strings.TrimPrefix(problem.Error(), "toml: ")
		if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
			cause = "there is no setting " + strings.Join(problem.Key(), ".") + "; remove it"
		} else if strings.Contains(cause, "[]string") {
			cause = `a command is a list, such as ["notify-send", "indoubt"]`
		}
		return settings{}, fmt.Errorf("%s:%d: %s", path, line, cause)
	}
	return read, err
}

func (s *Service) warnings() []string {
	warnings := []string{}
	if _, err := s.settings(); err != nil {
		warnings = append(warnings, err.Error())
	}
	if failure := s.alerts.lastFailure(); failure != "" {
		warnings = append(warnings, failure)
	}
	return warnings
}
