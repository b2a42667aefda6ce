package crsctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"crs/condor"
	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/daemon"
	"crs/internal/mail"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
	"crs/stager/backends"
	"crs/submitd"
)

func checks(cfg *config.Config) []check {
	all := []check{{"config", checkHome}, {"programs", checkPrograms}, {"database", checkDatabase}, {"farm", checkFarm}}
	for _, name := range slices.Sorted(maps.Keys(cfg.Stores)) {
		all = append(all, check{"store " + name, checkStore(name)})
		if store := cfg.Stores[name]; backends.Kind(store) != "none" {
			all = append(all, check{"staging " + name, checkStaging(name, store)})
		}
	}
	if cfg.Mail.On() {
		all = append(all, check{"mail", checkMail})
	}
	return append(all, checkDaemon(daemon.Logserver, checkLogserver), checkDaemon(daemon.Submitd, checkSubmitd))
}

func checkHome(_ context.Context, cfg *config.Config) finding {
	if err := unix.Access(string(cfg.Home), unix.W_OK); err != nil {
		return fail(fmt.Errorf("write to %s: %w", cfg.Home, err), "Run CRS as the account that owns it.")
	}
	info, err := os.Stat(cfg.Home.Config())
	if err != nil {
		return fail(err, "")
	}
	if info.Mode().Perm()&0o077 != 0 && cfg.Database.DSN != "" {
		return note(cfg.Home.Config()+" holds the database's DSN, and is open to other users", "Run chmod 600 on it.")
	}
	return pass(cfg.Home.Config())
}

func checkPrograms(_ context.Context, cfg *config.Config) finding {
	bin, err := programs()
	if err != nil {
		return fail(err, "")
	}
	var missing []error
	for _, name := range []string{string(daemon.Logserver), string(daemon.Submitd), "crs_run"} {
		if name != "crs_run" || cfg.Farm.Runner == "" {
			_, err := exec.LookPath(filepath.Join(bin, name))
			missing = append(missing, err)
		}
	}
	if err := errors.Join(missing...); err != nil {
		return fail(err, "Keep all of CRS's programs in one folder, as make does in bin/.")
	}
	if cfg.Farm.Runner != "" {
		if _, err := exec.LookPath(cfg.Farm.Runner); err != nil && cfg.Farm.Backend == config.Local {
			return fail(err, "Correct farm.runner, or remove it.")
		} else if err != nil {
			return note(err.Error(), "Make sure that every worker has farm.runner, or remove that key.")
		}
	}
	return pass(bin)
}

func tryDatabase(ctx context.Context, cfg *config.Config) error {
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err == nil {
		defer db.Close()
		_, err = db.Tag(ctx)
	}
	return err
}

func checkDatabase(ctx context.Context, cfg *config.Config) finding {
	err := tryDatabase(ctx, cfg)
	switch {
	case err == nil:
		return pass(describe(cfg).Database)
	case cfg.Database.DSN == "":
		return fail(err, "")
	}
	return fail(err, "Check database.dsn, that the server runs, and that the database exists and is granted to this user.")
}

func checkFarm(ctx context.Context, cfg *config.Config) finding {
	var fix string
	if cfg.Farm.Backend == config.Condor {
		if os.Geteuid() == 0 {
			return fail(errors.New("HTCondor takes no jobs from root"), `Run CRS as an ordinary user, or set farm.backend = "local".`)
		}
		fix = `Check that condor_q and condor_status work in this shell, or set farm.backend = "local".`
	}
	// Any tag shows whether the farm answers, and this one needs no database.
	farm, err := submitd.OpenFarm(cfg, "doctor")
	if errors.Is(err, condor.ErrSubmitLine) {
		return fail(err, "Correct farm.submit in crs.toml.")
	} else if err != nil {
		return fail(err, fix)
	}
	if _, err := farm.List(ctx); err != nil {
		return fail(err, fix)
	}
	if pool, ok := farm.(*condor.Farm); ok {
		if err := pool.DryRun(ctx); err != nil {
			return fail(err, "HTCondor would refuse every job. Correct farm.submit in crs.toml, or else the file that it names.")
		}
	}
	if cfg.Farm.Slots > 0 {
		return pass(fmt.Sprintf("%s; farm.slots is %d", farms[cfg.Farm.Backend], cfg.Farm.Slots))
	}
	slots, err := farm.Slots(ctx)
	if err != nil {
		return fail(err, fix)
	} else if slots.Total == 0 {
		return fail(errors.New("the pool has no cores"), "Start its workers or, if they come only when jobs wait, set farm.slots.")
	}
	return pass(fmt.Sprintf("%s; %d cores", farms[cfg.Farm.Backend], slots.Total))
}

// asBuiltIn reports whether a store exists only by default, so that the site may not use it.
func asBuiltIn(name string, store storage.Config) bool {
	return (name == jobfile.HPSS || name == jobfile.DCache) && reflect.DeepEqual(store, storage.Config{Kind: store.Kind})
}

func checkStore(name string) func(context.Context, *config.Config) finding {
	return func(ctx context.Context, cfg *config.Config) finding {
		store := cfg.Stores[name]
		switch err := store.Check(ctx); {
		case err == nil:
			return pass(store.Kind)
		case asBuiltIn(name, store) && errors.Is(err, exec.ErrNotFound):
			return note("its tool is not on PATH", fmt.Sprintf("If jobs use type = %[1]s, give the tool's path in [store.%[1]s].", name))
		default:
			return fail(err, "")
		}
	}
}

// checkStaging asks about a file that need not exist: any answer shows that the tape system is there and lets CRS in.
func checkStaging(name string, store storage.Config) func(context.Context, *config.Config) finding {
	return func(ctx context.Context, _ *config.Config) finding {
		if _, err := exec.LookPath(cmp.Or(store.HSI, "hsi")); err != nil && backends.Kind(store) == "hsi" {
			fix := fmt.Sprintf(`Without hsi, jobs that read from %[1]s stay QUEUED. Set hsi or staging.kind (such as "none") in [store.%[1]s].`, name)
			if asBuiltIn(name, store) {
				return note("hsi is not on PATH", fix)
			}
			return fail(err, fix)
		}
		backend, err := backends.Open(store)
		if err == nil {
			defer backend.Close()
			_, err = backend.Locate(ctx, []string{filepath.Join("/", store.Staging.StorePrefix, "crs-doctor")})
		}
		if err != nil {
			return fail(err, "Check the store's staging table in crs.toml, and that the tape system is up.")
		}
		return pass(backends.Kind(store))
	}
}

// checkDaemon tries a daemon if it runs. If not, that is only a note, since a site runs doctor before its first start.
func checkDaemon(name daemon.Name, try func(context.Context, *config.Config, daemon.Status) finding) check {
	return check{string(name), func(ctx context.Context, cfg *config.Config) finding {
		switch status, err := name.Status(cfg.Home); {
		case err != nil:
			return fail(err, "")
		case status.State != daemon.Running:
			return note(string(status.State), "Run crsctl start.")
		case !status.Watched && !status.Foreground:
			f := try(ctx, cfg, status)
			f.Detail += "; its watcher has gone, so nothing will restart it"
			f.Fix = strings.TrimSpace(f.Fix + "\nRun crsctl start, which gives it a new watcher.")
			if f.Result == passed {
				f.Result = noted
			}
			return f
		default:
			return try(ctx, cfg, status)
		}
	}}
}

func checkLogserver(ctx context.Context, cfg *config.Config, status daemon.Status) finding {
	endpoint, err := logserver.Endpoint(cfg.Home.Logserver())
	if err == nil {
		err = logserver.Ping(ctx, endpoint)
	}
	if err != nil {
		return fail(err, "Check logserver.listen, logserver.advertise and the firewall, then run crsctl logserver restart.")
	}
	detail := fmt.Sprintf("%s, answers at %s", status.Process(), endpoint.Address)
	if host, _, _ := net.SplitHostPort(endpoint.Address); cfg.Farm.Backend == config.Condor && net.ParseIP(host).IsLoopback() {
		return note(detail+", which no other machine can reach", `For live logs from workers, set logserver.listen = "0.0.0.0:0".`)
	}
	return pass(detail)
}

func checkSubmitd(_ context.Context, cfg *config.Config, status daemon.Status) finding {
	if status.PID == 0 {
		return note(status.Process(), "Run crsctl doctor there.")
	}
	fix := "See " + cfg.Home.DaemonLog(string(status.Name))
	health, err := control.Ask(cfg.Home.Run())
	if err != nil {
		return fail(err, fix)
	}
	var troubles []string
	for _, t := range health.Troubles {
		troubles = append(troubles, describeTrouble(t))
	}
	if len(troubles) > 0 {
		return fail(errors.New(strings.Join(troubles, "\n")), fix)
	}
	return pass(status.Process())
}

func checkMail(ctx context.Context, cfg *config.Config) finding {
	m := cfg.Mail
	if err := mail.Try(ctx, m); err != nil {
		return fail(err, "Mend [mail] in crs.toml: see docs/mail.md.")
	}
	if info, err := os.Stat(m.PasswordFile); err == nil && info.Mode().Perm()&0o077 != 0 {
		return note(m.PasswordFile+" is open to other users", "Run chmod 600 on it.")
	}
	if m.Domain == "" && len(m.Addresses) == 0 {
		return note("owners have no addresses, so only those in a job's notify get mail", "Set mail.domain or mail.addresses.")
	}
	return pass("by " + cmp.Or(m.SMTP, strings.Join(m.Sendmail, " ")) + "; nothing was sent")
}
