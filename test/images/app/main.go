// App is the workload of the tests and the demo. Its first argument is the mode:
//
//	serve                   HTTP on :8080 or on $PORTS; also for any other arguments
//	exit CODE [MESSAGE...]  print the message and exit
//	sleep DURATION          exit 0 after a while
//	webhook                 admission and conversion webhooks, HTTPS on :8443
//	apiserver               an aggregated API, HTTPS on :8443
//
// It uses only the standard library, so that it builds quickly.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		<-stop
		os.Exit(stoppedCode(os.Args[1:]))
	}()
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// stoppedCode keeps an interrupted sleep from passing for a completed Job.
func stoppedCode(args []string) int {
	if len(args) > 0 && args[0] == "sleep" {
		return 128 + int(syscall.SIGTERM)
	}
	return 0
}

func run(args []string) error {
	if len(args) == 0 {
		return serve()
	}
	switch args[0] {
	case "exit":
		return exit(args[1:])
	case "sleep":
		return sleep(args[1:])
	case "webhook":
		return serveTLS(webhook())
	case "apiserver":
		return serveTLS(apiServer())
	default:
		return serve()
	}
}

func exit(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: exit CODE [MESSAGE...]")
	}
	code, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	if len(args) > 1 {
		fmt.Println(strings.Join(args[1:], " "))
	}
	os.Exit(code)
	return nil
}

func sleep(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: sleep DURATION")
	}
	duration, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	time.Sleep(duration)
	return nil
}
