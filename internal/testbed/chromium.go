package testbed

import (
	"fmt"
	"html"
	"path/filepath"
	"testing"
)

// Chromium returns the browser's path, and the environment in which one that was fetched finds its fonts.
func Chromium(t testing.TB) (path string, env []string) {
	t.Helper()
	path, dir := serviceProgram(t, "chromium", "chromium"), t.TempDir()
	fonts := fmt.Sprintf("<fontconfig><dir>%s</dir><dir>/usr/share/fonts</dir><cachedir>%s</cachedir></fontconfig>",
		html.EscapeString(filepath.Join(path, "../../../share/fonts")), html.EscapeString(dir))
	return path, []string{"FONTCONFIG_FILE=" + writePrivate(t, dir, "fonts.conf", fonts)}
}
