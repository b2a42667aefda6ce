package jobfile

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestArgs(t *testing.T) {
	vars := map[string]string{"IN": "a b", "EMPTY": "", "TRICKY": `$IN "'`}
	for text, want := range map[string][]string{
		"":                           nil,
		"a \t b":                     {"a", "b"},
		`$IN "$IN" '$IN' \$IN`:       {"a b", "a b", "$IN", "$IN"},
		"x${IN}y $IN.root $INN":      {"xa by", "a b.root", "$INN"},
		`$EMPTY "" $TRICKY`:          {"", "", `$IN "'`},
		"${HOME} ${IN ${IN:-x} $ $1": {"${HOME}", "${IN", "${IN:-x}", "$", "$1"},
		"~ *.c #1 a;b | $(id) `id`":  {"~", "*.c", "#1", "a;b", "|", "$(id)", "`id`"},
		`a\ b "\"\n\\" '\' \é`:       {"a b", `"\n\`, `\`, "é"},
		`f.C'("x",1)' "it's"`:        {`f.C("x",1)`, "it's"},
	} {
		args, _, err := Program{Args: text}.Command(vars)
		equal(t, err, nil)
		equal(t, args, want)
	}
}

func TestEnv(t *testing.T) {
	vars := map[string]string{"IN": "a b"}
	args, env, err := Program{Env: "A=$B B=$IN C='x y'$B IN=", Args: "$C $IN"}.Command(vars)
	equal(t, err, nil)
	equal(t, env, []string{"A=$B", "B=a b", "C=x ya b", "IN="})
	equal(t, args, []string{"x ya b", ""})
	equal(t, vars, map[string]string{"IN": "a b"})
}

func TestCommandRefusesBrokenWords(t *testing.T) {
	for _, p := range []Program{{Args: `"a`}, {Env: "A='b"}, {Env: "=b"}, {Env: "1A=b"}} {
		if _, _, err := p.Command(nil); err == nil {
			t.Errorf("%+v was accepted", p)
		}
	}
}

func TestQuotedWordsComeBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("A \t'\"\\${}“‘é"))).Draw(t, "word")
		args, _, err := Program{Args: quoteIfNeeded(word) + " end"}.Command(map[string]string{"A": "expanded"})
		if err != nil || strings.Join(args, "|") != word+"|end" {
			t.Fatalf("got %q, %v", args, err)
		}
	})
}
