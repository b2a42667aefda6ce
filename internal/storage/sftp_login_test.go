package storage

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/testbed"
)

func TestSFTPTakesWhicheverHostKeyIsKnown(t *testing.T) {
	server := testbed.SSHD(t)
	c := sftpConfig(server)
	for _, key := range server.HostKeys {
		c.KnownHosts = knownHostsFile(t, c.Host, key)
		must(t, server.Command("ssh-keygen", "-H", "-f", c.KnownHosts).Run()) // hashed, as Debian keeps it
		must(t, c.Check(t.Context()))
	}
}

func TestSFTPFindsFilesUnderHome(t *testing.T) {
	server, home := testbed.SSHD(t), t.TempDir()
	t.Setenv("HOME", home)
	must(t, os.Symlink(filepath.Dir(server.KnownHosts), home+"/.ssh"))
	must(t, Config{Kind: KindSFTP, Host: server.Address, IdentityFile: "~/.ssh/id"}.Check(t.Context()))
}

func TestSFTPLogsInThroughAnAgent(t *testing.T) {
	server := testbed.SSHD(t)
	c := sftpConfig(server)
	c.IdentityFile, c.Agent = "", filepath.Join(t.TempDir(), "s")
	agent := server.Command("ssh-agent", "-D", "-a", c.Agent)
	said, err := agent.StdoutPipe()
	must(t, err)
	must(t, agent.Start())
	defer func() { _, _ = agent.Process.Kill(), agent.Wait() }()
	_, err = said.Read(make([]byte, 1)) // it speaks once it listens
	must(t, err)

	wantRefusedLogin(t, c, "holds no key")
	sshAdd := func(arg string) {
		add := server.Command("ssh-add", arg)
		add.Env = []string{"SSH_AUTH_SOCK=" + c.Agent}
		must(t, add.Run())
	}
	for range 6 { // sshd's MaxAuthTries
		other := filepath.Join(t.TempDir(), "key")
		must(t, server.Command("ssh-keygen", "-t", "ed25519", "-N", "", "-f", other).Run())
		sshAdd(other)
	}
	wantRefusedLogin(t, c, "keep fewer keys")
	sshAdd("-D")
	sshAdd(server.IdentityFile)
	must(t, c.Check(t.Context()))
}

func TestSFTPExplainsARefusedLogin(t *testing.T) {
	server, dir := testbed.SSHD(t), t.TempDir()
	must(t, server.Command("ssh-keygen", "-t", "ed25519", "-N", "", "-f", dir+"/other").Run())
	must(t, server.Command("ssh-keygen", "-t", "ed25519", "-N", "a secret", "-a", "1", "-f", dir+"/locked").Run())
	other, err := os.ReadFile(dir + "/other.pub")
	must(t, err)
	for want, spoil := range map[string]func(*Config){
		"has no key for [127.0.0.1]": func(c *Config) { c.KnownHosts = localFile(t, "") },
		"has changed":                func(c *Config) { c.KnownHosts = knownHostsFile(t, c.Host, string(other)) },
		"revoked": func(c *Config) {
			c.KnownHosts = localFile(t, "@revoked * "+strings.Join(server.HostKeys, "\n@revoked * "))
		},
		"set known_hosts":   func(c *Config) { c.KnownHosts = dir + "/none" },
		"set identity_file": func(c *Config) { c.IdentityFile = dir + "/none" },
		"not to its .pub":   func(c *Config) { c.IdentityFile += ".pub" },
		"has a passphrase":  func(c *Config) { c.IdentityFile = dir + "/locked" },
		"accepted no key":   func(c *Config) { c.IdentityFile = dir + "/other" },
		"set agent":         func(c *Config) { c.Agent = dir + "/none" },
	} {
		c := sftpConfig(server)
		spoil(&c)
		wantRefusedLogin(t, c, want)
	}
}

func wantRefusedLogin(t *testing.T, c Config, want string) {
	t.Helper()
	_, err := openSFTP(t, c).Stat(t.Context(), "/a")
	if !errors.Is(err, ErrPermanent) || errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a permanent error with %q", err, want)
	}
}

func TestSSHAddress(t *testing.T) {
	for host, want := range map[string]string{
		"Data.Example.org": "data.example.org:22", "a:2222": "a:2222", "::1": "[::1]:22", "[::1]": "[::1]:22", "[::1]:5": "[::1]:5",
		"": "", "a:": "", "a:0": "", "a:70000": "", "a:b:c": "", "me@a": "", "sftp://a": "", "a:/data": "",
	} {
		if got, err := sshAddress(host); got != want || (err != nil) != (want == "") {
			t.Errorf("sshAddress(%q) = %q, %v; want %q", host, got, err, want)
		}
	}
}

func TestSFTPSettingsAreValidated(t *testing.T) {
	for want, c := range map[string]Config{
		"set identity_file or agent":       {Host: "a"},
		"host is missing":                  {Agent: "/s"},
		"host must be":                     {Host: "me@there", Agent: "/s"},
		"identity_file is not a full path": {Host: "a", IdentityFile: "~me/id"},
		"agent is not a full path":         {Host: "a", Agent: "$SSH_AUTH_SOCK"},
	} {
		c.Kind = KindSFTP
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
