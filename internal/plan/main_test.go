package plan_test

import (
	"flag"
	"log"
	"os"
	"testing"
)

// TestMain fixes the seed, so that every run meets the same histories. -rapid.seed and -rapid.checks explore others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "250", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}
