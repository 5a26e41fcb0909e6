// Package blackbox tests the built program as a script meets it: arguments, output, exit codes and signals.
package blackbox
