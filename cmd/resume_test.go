package cmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheResumeCommandRepeatsTheRunWithoutItsSecrets(t *testing.T) {
	for name, c := range map[string]struct {
		args, want string
		recorded   bool
	}{
		"plain flags":               {args: "init -f platform --timeout=10m", want: "init -f platform --timeout=10m"},
		"files of values":           {args: "init --values a.yaml --set-file k=f", recorded: true, want: "init --values a.yaml --set-file k=f"},
		"values not yet recorded":   {args: "init --set password=hunter2 --set=a.b=c=d -v", want: "init --set password=... --set a.b=... -v"},
		"recorded values":           {args: "init --values a.yaml --set=p=hunter2 --set-file=k=f -v", recorded: true, want: "init -v --reuse-values"},
		"recorded after a reset":    {args: "init --reset-values --set p=hunter2", recorded: true, want: "init --reuse-values"},
		"recorded after a reuse":    {args: "init --reuse-values=true --set p=hunter2", recorded: true, want: "init --reuse-values"},
		"a token":                   {args: "deinit --token hunter2 --yes", want: "deinit --token ... --yes"},
		"a token after equals sign": {args: "init --token=hunter2== -v", recorded: true, want: "init --token ... -v"},
		"a flag with no value":      {args: "init --token", want: "init --token ..."},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, "installer "+c.want, resumeCommand("installer", strings.Fields(c.args), c.recorded))
		})
	}
}

func TestTheResumeCommandIsQuotedForAShell(t *testing.T) {
	args := []string{"init", "-f", "my platform", "--context", "a;$b", "-n", "", "--set", "list[0]=x"}
	require.Equal(t, `installer init -f 'my platform' --context 'a;$b' -n '' --set 'list[0]'=...`, resumeCommand("installer", args, false))
}

func TestTheResumeCommandLeavesOutAURLsPassword(t *testing.T) {
	const address = "https://me:hunter2@example.com/app.yaml"
	for _, args := range [][]string{{"init", "-f", address}, {"init", "--filename=" + address}} {
		command := resumeCommand("installer", args, false)
		require.NotContains(t, command, "hunter2")
		require.Contains(t, command, "example.com/app.yaml")
	}
}
