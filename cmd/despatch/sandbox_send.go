package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

func (a *app) sendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "send MESSAGE",
		Short: "Put a message on the running sandbox's queue",
		Long:  "Put a message on the running sandbox's queue, as a warehouse would. It is sent as it is written, and never to a real queue.",
		Example: "  despatch sandbox send " + demo.ShellWord(demo.ExampleMessage) + `
  despatch sandbox send "$(cat message.json)"`,
		Args: needs(1, 1, "one message, in quotes"),
		RunE: func(command *cobra.Command, args []string) error {
			send := func(url string) (demo.Sent, error) { return demo.SendMessage(command.Context(), url, args[0]) }
			return callSandbox(a, send, func(w io.Writer, _ demo.Sent) {
				fmt.Fprintln(w, "The message is on the queue.\nTry: despatch run")
			})
		},
	}
}
