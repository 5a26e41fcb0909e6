//go:build !headless

package composer

import (
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/look"
)

func (v *progress) answer(dialog *look.Dialog, chain service.Chain, decision service.PostDecision) {
	dialog.Close()
	v.decide(chain, decision)
}

func (v *progress) askConfirm(chain service.Chain) {
	dialog, link := look.NewDialog("Is it on "+chain.Destination+"?", 500), look.NewEntry("https://…", "")
	yes := look.NewButton("It is there", look.Primary, func() {
		v.answer(dialog, chain, service.PostDecision{Action: service.ConfirmStep, Link: link.Text})
	}).Enabled(!chain.NeedsLink)
	dialog.SetButtons(dialog.Dismiss("Back"), yes)
	if !chain.NeedsLink {
		dialog.SetBody(look.Paragraph("Say so only if you have seen it there. It is then not sent again.", look.Body))
		dialog.Open(nil)
		return
	}
	link.OnChanged = func(text string) { yes.Enabled(strings.TrimSpace(text) != "") }
	dialog.SetBody(look.Paragraph("Open the post there, and paste its link. The rest of the thread replies to it.", look.Body), link)
	dialog.Open(link)
}

func (v *progress) askRetry(chain service.Chain) {
	dialog := look.NewDialog("Send it again?", 500)
	send := look.NewButton("Send it again", look.Primary, func() {
		v.answer(dialog, chain, service.PostDecision{Action: service.RetryStep, AcceptDuplicateRisk: chain.RetryRisky})
	})
	if chain.RetryRisky {
		var looked *look.Check
		looked = look.NewCheck("I have looked, and I accept that it may appear twice", func() { send.Enabled(looked.Ticked) })
		send.Enabled(false).Relabel("Send it again", look.Risky)
		dialog.SetBody(look.Callout(look.Warn, chain.Destination+" can no longer tell that this is the same post. If the first one arrived, there will be two."), looked.Button)
	} else {
		dialog.SetBody(look.Paragraph("This is safe: if the first one arrived, no second one appears.", look.Body))
	}
	dialog.SetButtons(dialog.Dismiss("Back"), send)
	dialog.Open(nil)
}

func (v *progress) askStop(chain service.Chain) {
	text := "Nothing more is sent to " + chain.Destination + ". What is published stays, and the rest goes back into your drafts."
	if state := chain.Steps[chain.Step].State; state.Decidable() || state == queue.Abandoned {
		text += " The post in doubt may be there all the same."
	}
	dialog := look.NewDialog("Stop here?", 480)
	dialog.SetBody(look.Paragraph(text, look.Body))
	dialog.SetButtons(dialog.Dismiss("Back"), look.NewButton("Stop", look.Primary, func() {
		v.answer(dialog, chain, service.PostDecision{Action: service.StopChain})
	}))
	dialog.Open(nil)
}
