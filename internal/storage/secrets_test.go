package storage

import (
	"strings"
	"testing"
)

func TestSecretsAreRefusedAndNotRepeated(t *testing.T) {
	line := func(args ...string) Config { return Config{Kind: KindHPSS, PFTP: append([]string{"pftp"}, args...)} }
	variable := func(name, value string) Config { return Config{Kind: KindDCache, Env: map[string]string{name: value}} }
	command := coreutils()
	command.Get = append(command.Get, "root://host/a?authz=hunter2")
	for _, config := range []Config{
		command, line("ftp://reco:hunter2@host/"), line("reco:hunter2@host"), line("--password", "hunter2"), line("--token=hunter2"),
		line("-u", "reco:hunter2"), line("-H", "Authorization: Basic hunter2"), variable("BEARER_TOKEN", "hunter2"),
		variable("AWS_SECRET_ACCESS_KEY", "hunter2"), variable("SSHPASS", "hunter2"), variable("T", "eyJhbGc.eyJhunter2.x"),
		variable("BEARER_TOKEN=hunter2", ""),
	} {
		if err := config.Validate(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v %v %v: %v", config.PFTP, config.Env, config.Get, err)
		}
	}
	for _, config := range []Config{
		line("-v", "reco@host", "4021"), line("root://reco@host:1094//a"), line("--token=/run/token"), variable("BEARER_TOKEN_FILE", "/run/token"),
		variable("X509_USER_KEY", "/key.pem"), variable("KRB5CCNAME", "FILE:/tmp/ticket"), variable("DCACHE_BYPASS", "1"),
	} {
		must(t, config.Validate())
	}
}
