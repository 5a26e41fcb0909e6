package host

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	logFile      = "indoubt.log"
	logMegabytes = 5
	logsKept     = 3
	// levelVariable names the least level that is logged: debug, info, warn or error.
	levelVariable = "INDOUBT_LOG"

	crashFile     = "indoubt.crash.log"
	crashBytesMax = 1 << 20
)

// openLog never fails: a service that cannot keep a log must still keep its promises.
func openLog(home string) (*slog.Logger, func()) {
	LogCrashes(home)
	var level slog.Level
	if err := level.UnmarshalText([]byte(os.Getenv(levelVariable))); err != nil {
		level = slog.LevelInfo
	}
	file := &lumberjack.Logger{Filename: filepath.Join(home, logFile), MaxSize: logMegabytes, MaxBackups: logsKept}
	return slog.New(slog.NewJSONHandler(file, &slog.HandlerOptions{Level: level})), func() { _ = file.Close() }
}

// LogCrashes has a panic or a fatal error of this process written to a file in the home, for those who have no terminal to see it.
func LogCrashes(home string) {
	path := filepath.Join(home, crashFile)
	if info, err := os.Stat(path); err == nil && info.Size() > crashBytesMax {
		_ = os.Rename(path, path+".old")
	}
	if os.MkdirAll(home, 0o700) != nil {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	// The runtime keeps a descriptor of its own.
	_ = debug.SetCrashOutput(file, debug.CrashOptions{})
	_ = file.Close()
}
