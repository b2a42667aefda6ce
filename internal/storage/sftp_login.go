package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	hostkeys "golang.org/x/crypto/ssh/knownhosts"
)

// sshLogin is what it takes to trust a server and to be trusted by it.
type sshLogin struct {
	address    string
	knownHosts string
	config     *ssh.ClientConfig
}

func validateSFTP(c Config) error {
	_, err := sshAddress(c.Host)
	if c.Host == "" {
		err = errors.New(`host is missing: set it to the server's name, such as "data.example.org"`)
	}
	faults := []error{err}
	if c.IdentityFile == "" && c.Agent == "" {
		faults = append(faults, errors.New("there is no key to log in with: set identity_file or agent"))
	}
	for _, file := range [][2]string{{"identity_file", c.IdentityFile}, {"agent", c.Agent}, {"known_hosts", c.KnownHosts}} {
		// The value stays out of the message, in case it is the key itself.
		if key, path := file[0], file[1]; path != "" && !filepath.IsAbs(strings.TrimPrefix(path, "~")) {
			faults = append(faults, fmt.Errorf("%s is not a full path: start it with / or ~/", key))
		}
	}
	return errors.Join(faults...)
}

// sshAddress returns a store's host with a port, and in lower case as known_hosts has it.
func sshAddress(host string) (string, error) {
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), "22"
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || name == "" || strings.ContainsAny(name, "@/ ") || strings.Contains(name, ":") && net.ParseIP(name) == nil {
		return "", errors.New(`host must be a name, or a name and a port, such as "data.example.org:2222"; the account goes in user`)
	}
	return net.JoinHostPort(strings.ToLower(name), port), nil
}

// prepareLogin reads the files that c names. The login can use an agent until ctx ends.
func prepareLogin(ctx context.Context, c Config) (sshLogin, error) {
	address, err := sshAddress(c.Host)
	if err != nil {
		return sshLogin{}, err
	}
	login := sshLogin{address: address, knownHosts: underHome(cmp.Or(c.KnownHosts, "~/.ssh/known_hosts"))}
	known, err := knownhosts.NewDB(login.knownHosts)
	if err != nil {
		return sshLogin{}, fmt.Errorf("%w: set known_hosts to a file on this machine that holds the key of %s", err, c.Host)
	}
	if c.User == "" {
		me, err := user.Current()
		if err != nil {
			return sshLogin{}, fmt.Errorf("%w: set user", err)
		}
		c.User = me.Username
	}
	keys, err := sshKeys(ctx, c)
	login.config = &ssh.ClientConfig{
		User:            c.User,
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(keys...)},
		HostKeyCallback: known.HostKeyCallback(),
		// A server has several keys, and must show one that we know.
		HostKeyAlgorithms: known.HostKeyAlgorithms(address),
	}
	return login, err
}

func sshKeys(ctx context.Context, c Config) (keys []ssh.Signer, err error) {
	if c.IdentityFile != "" {
		path := underHome(c.IdentityFile)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%w: set identity_file to a private key on this machine", err)
		}
		key, err := ssh.ParsePrivateKey(text)
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			return nil, fmt.Errorf("the key %s has a passphrase: add it to an ssh-agent, and set agent in place of identity_file", path)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w: set identity_file to the private key, not to its .pub file", path, err)
		}
		keys = append(keys, key)
	}
	if c.Agent != "" {
		path := underHome(c.Agent)
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err != nil {
			return nil, fmt.Errorf("%w: set agent to the socket of an ssh-agent on this machine", err)
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		held, err := agent.NewClient(conn).Signers()
		if err != nil {
			return nil, fmt.Errorf("%s: %w: check that it is the socket of an ssh-agent", path, err)
		}
		if keys = append(keys, held...); len(keys) == 0 {
			return nil, fmt.Errorf("the agent at %s holds no key: add one with ssh-add", path)
		}
	}
	return keys, nil
}

// underHome expands a leading ~/. Without a home it leaves the path to fail as it is.
func underHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// explain says what to do about a failed handshake. A server that is merely busy drops the connection, which may pass.
func (l sshLogin) explain(err error) error {
	keyErr, mismatch := errors.AsType[*hostkeys.KeyError](err)
	_, revoked := errors.AsType[*hostkeys.RevokedError](err)
	_, disagreed := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case mismatch && len(keyErr.Want) == 0:
		err = fmt.Errorf("%s has no key for %s: add the server's key, as its administrator gives it or from ssh-keyscan",
			l.knownHosts, hostkeys.Normalize(l.address)) //nolint:misspell // the library's name
	case mismatch:
		err = fmt.Errorf("the host key of %s has changed from that in %s, line %d: another machine may be posing as it; "+
			"replace the line only if its administrator confirms the change", l.address, l.knownHosts, keyErr.Want[0].Line)
	case revoked, disagreed:
		err = fmt.Errorf("%w: compare the keys of %s with those in %s", err, l.address, l.knownHosts)
	case strings.Contains(err.Error(), "unable to authenticate"): // it has no type
		err = fmt.Errorf("%s accepted no key for the user %s: check user, and add the public key to that account's authorized_keys",
			l.address, l.config.User)
	case strings.Contains(err.Error(), "Too many authentication failures"):
		err = fmt.Errorf("%s gave up before it had seen every key: set identity_file, or keep fewer keys in the agent", l.address)
	default:
		return fmt.Errorf("logging in to %s: %w", l.address, err)
	}
	return classified{err, ErrPermanent}
}
