// Package version tells what the running program was built from.
package version

import (
	"runtime/debug"
	"slices"
)

// String gives the version and the commit, which go build stamps into a program that it builds in a git checkout.
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		if i := slices.IndexFunc(build.Settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.revision" }); i >= 0 {
			return build.Main.Version + ", commit " + build.Settings[i].Value
		}
	}
	return "unknown, as it was built without git"
}
