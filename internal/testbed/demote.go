package testbed

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

const (
	// demotedVar gives the testbed's folder to a test binary that root has started again as nobody.
	demotedVar = "CRS_TESTBED_DEMOTED"
	nobody     = 65534
	// The pipes between the two, as the demoted one sees them.
	ordersFD, deliveriesFD = 3, 4
)

// runDemoted runs this test binary as nobody, and builds and fetches for it meanwhile.
func runDemoted() (int, error) {
	syscall.Umask(0o022)
	cmd, err := demotedCommand()
	if err != nil {
		return 0, err
	}
	orders, theirOrders, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	theirDeliveries, deliveries, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	cmd.ExtraFiles = []*os.File{theirOrders, theirDeliveries}
	go serve(orders, deliveries)

	collect := redirectProfiles(cmd)
	runtime.LockOSThread() // Pdeathsig fires when the thread ends
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), collect()
}

// demotedCommand copies the test binary and the checkout to where nobody can read them.
func demotedCommand() (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	const script = `mkdir "$0/src" "$0/bin" "$0/out" && cp "$1" "$0/" &&
		tar -C "$2" --exclude=./.git --exclude=./bin -cf - . | tar -C "$0/src" -xf - && chown -R "$3:$3" "$0"`
	if out, err := exec.Command("sh", "-c", script, bed.dir, self, bed.checkout, fmt.Sprint(nobody)).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("copying the checkout: %w: %s", err, out)
	}
	cmd := exec.Command(filepath.Join(bed.dir, filepath.Base(self)), os.Args[1:]...)
	cmd.Dir = filepath.Join(bed.dir, "src", strings.TrimPrefix(here, bed.checkout))
	cmd.Env = append(cmd.Environ(), demotedVar+"="+bed.dir, "USER=nobody", "LOGNAME=nobody")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: nobody, Gid: nobody},
		Pdeathsig:  syscall.SIGKILL,
	}
	return cmd, nil
}

// redirectProfiles has cmd write its profiles where nobody can, and returns a
// function that puts them where go test expects them.
func redirectProfiles(cmd *exec.Cmd) (collect func() error) {
	out := filepath.Join(bed.dir, "out")
	cmd.Args = append(cmd.Args, "-test.outputdir="+out)
	if testFlag("gocoverdir") != "" {
		cmd.Args = append(cmd.Args, "-test.gocoverdir="+out)
		cmd.Env = append(cmd.Env, "GOCOVERDIR="+out)
	}
	targets := map[string]string{}
	for _, name := range []string{"coverprofile", "cpuprofile", "memprofile"} {
		if target := testFlag(name); target != "" {
			if !filepath.IsAbs(target) {
				target = filepath.Join(testFlag("outputdir"), target)
			}
			targets[name] = target
			cmd.Args = append(cmd.Args, "-test."+name+"="+filepath.Join(out, name))
		}
	}
	return func() (err error) {
		for name, target := range targets {
			err = errors.Join(err, exec.Command("cp", filepath.Join(out, name), target).Run())
		}
		return err
	}
}

func serve(orders io.Reader, deliveries io.Writer) {
	in, out := json.NewDecoder(orders), json.NewEncoder(deliveries)
	for {
		var o order
		if in.Decode(&o) != nil || out.Encode(bed.supply(o)) != nil {
			return
		}
	}
}

// askRoot returns a function that passes orders to serve.
func askRoot() func(order) delivery {
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(deliveriesFD)
	out := json.NewEncoder(os.NewFile(ordersFD, "orders"))
	in := json.NewDecoder(os.NewFile(deliveriesFD, "deliveries"))
	var mu sync.Mutex
	return func(o order) (d delivery) {
		mu.Lock()
		defer mu.Unlock()
		if err := errors.Join(out.Encode(o), in.Decode(&d)); err != nil {
			d.Problem = err.Error()
		}
		return d
	}
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }
