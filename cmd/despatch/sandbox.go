package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

const (
	mostSamples        = 100_000
	enterSandboxAdvice = "start `despatch sandbox` in another terminal, and load the env.sh that it names into this one"
)

func (a *app) sandboxCommand() *cobra.Command {
	var awsPort, amazonPort, samples int
	command := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve a simulated queue and marketplaces to try things against",
		Long: `Serve a simulated SQS, Amazon, eBay and Mirakl operator on 127.0.0.1 until Ctrl-C, and print the configuration and
environment with which the other verbs use them from another terminal. Any well-formed order number is taken for a real order.
Its files are in a temporary folder, and nothing is kept when it ends.`,
		Example: `  despatch sandbox
  despatch sandbox --messages 50
  despatch sandbox --aws-port 0 --amazon-port 0 --json > sandbox.json &`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if samples < 0 || samples > mostSamples {
				return usagef("--messages must be from 0 to %d", mostSamples)
			}
			if command.Flags().Changed("config") {
				a.log.Warn("--config is not used: the sandbox writes a configuration of its own")
			}
			aws, err := listenOnLoopback("aws-port", awsPort)
			if err != nil {
				return err
			}
			defer aws.Close()
			web, err := listenOnLoopback("amazon-port", amazonPort)
			if err != nil {
				return err
			}
			defer web.Close()
			dir, err := os.MkdirTemp("", "despatch-sandbox-")
			if err != nil {
				return fmt.Errorf("the sandbox needs a temporary folder; check TMPDIR: %w", err)
			}
			defer os.RemoveAll(dir)
			s, err := demo.NewSandbox(dir, aws, web, samples, a.log)
			if err != nil {
				return err
			}
			show(a, s.Setup, printSandbox)
			return s.Serve(command.Context())
		},
	}
	command.Flags().IntVar(&awsPort, "aws-port", 8481, "the `PORT` of the simulated SQS; 0 picks a free one")
	command.Flags().IntVar(&amazonPort, "amazon-port", 8482, "the `PORT` of the simulated marketplaces; 0 picks a free one")
	command.Flags().IntVar(&samples, "messages", 0, "start with `N` sample Amazon parcels on the queue and in the warehouse's export")
	command.AddCommand(a.sendCommand(), a.stageCommand(), a.endCommand())
	return command
}

// callSandbox makes a call to the sandbox that the environment names, and prints its reply.
func callSandbox[T any](a *app, call func(url string) (T, error), forPerson func(io.Writer, T)) error {
	url := os.Getenv(demo.URLVariable)
	if url == "" {
		return usagef("%s is not set; %s", demo.URLVariable, enterSandboxAdvice)
	}
	reply, err := call(url)
	if _, refused := errors.AsType[demo.BadRequest](err); refused {
		return usageError{err}
	} else if err != nil {
		return fmt.Errorf("the sandbox cannot be reached: %w\nIf it has ended, %s", err, enterSandboxAdvice)
	}
	show(a, reply, forPerson)
	return nil
}

func listenOnLoopback(flag string, port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, usagef("%w; choose another port with --%s, or 0 for any free one", err, flag)
	}
	return listener, nil
}

func printSandbox(w io.Writer, s demo.Setup) {
	fmt.Fprintf(w, "The configuration, in %s:\n%s\n", s.ConfigFile, indented(s.Config, "  "))
	fmt.Fprintf(w, "The environment, in %s:\n%s\n", s.EnvFile, indented(s.Script(), "  "))
	fmt.Fprintf(w, "Any SQS client can send it a message, and so can curl:\n%s\n", indented(s.SendExample+"\n", "  "))
	fmt.Fprintf(w, "In another terminal:\n  . %s\n  despatch sandbox send %s\n  despatch run\n\n", demo.ShellWord(s.EnvFile), demo.ShellWord(demo.ExampleMessage))
	fmt.Fprintf(w, "There you can also stage a deadline, a refusal or an outage, at any of %s:\n  despatch sandbox stage refusal --account ebay\n\n", strings.Join(s.Accounts, ", "))
	fmt.Fprintf(w, "The queue holds %s. Confirmations and alerts are logged here. Ctrl-C ends it.\n", plain.Count(s.Messages, "message"))
}
