package demo

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// fate is what its publisher does to a write. The service is told none of this.
type fate int

const (
	// answerLost runs, and its repeat is answered.
	answerLost fate = iota
	// answersLost runs, and nothing is answered until the outage ends.
	answersLost
	// requestsLost does not arrive until the outage ends.
	requestsLost
	// keyTaken does not run, and another record has its key.
	keyTaken
	// slow times out at a proxy, and runs after its delay.
	slow
)

type write struct {
	service.Write
	fate  fate
	delay time.Duration
	// title and truth are for the story in the terminal.
	title, truth string
	// id is set before Filled.
	id queue.ID
}

func refund(order, cents int) service.Write {
	reasons := []string{"returned", "damaged_in_transit", "never_arrived", "wrong_size", "charged_twice"}
	return service.Write{Destination: payments, Key: fmt.Sprintf("refund-%d", order), Path: "/v1/refunds", Body: fmt.Appendf(nil,
		`{"order":%d,"amount":"%d.%02d","currency":"EUR","reason":%q,"charge":"ch_%08x"}`,
		order, cents/100, cents%100, reasons[order%len(reasons)], uint32(order)*2654435761)}
}

func ticket(order int) service.Write {
	kinds := []struct{ queue, subject, text string }{
		{"shipping", "Parcel is late", "The carrier has not scanned the parcel for five days. Ask them to trace it."},
		{"shipping", "Address not found", "The carrier could not find the street. Confirm the address with the customer."},
		{"billing", "Invoice lacks a VAT number", "The customer needs a corrected invoice before the end of the month."},
		{"warehouse", "Item out of stock", "One line cannot be picked. Offer a substitute or a partial refund."},
		{"returns", "Return arrived damaged", "The box was crushed on arrival. The photographs are with the goods-in report."},
	}
	kind := kinds[order%len(kinds)]
	return service.Write{Destination: tickets, Key: fmt.Sprintf("ticket-%d", order), Path: "/api/tickets", Body: fmt.Appendf(nil,
		`{"subject":"%s, order %d","queue":%q,"priority":"normal","text":%q}`, kind.subject, order, kind.queue, kind.text)}
}

func message(order int) service.Write {
	kinds := []struct{ template, subject string }{
		{"review-request", "How was order %d?"},
		{"back-in-stock", "An item from order %d is back"},
		{"voucher", "A voucher to go with order %d"},
	}
	kind := kinds[order%len(kinds)]
	return service.Write{Destination: email, Key: fmt.Sprintf("%s-%d", kind.template, order), Path: "/send", Body: fmt.Appendf(nil,
		`{"to":"customer-%d@example.com","subject":%q,"template":%q}`, order*7%9000+1000, fmt.Sprintf(kind.subject, order), kind.template)}
}

func oneOfEach() []*write {
	return []*write{
		{Write: refund(1182, 4900), fate: answerLost, title: "Settled by a replay",
			truth: "It made the refund and dropped the connection."},
		{Write: refund(1190, 1250), fate: answersLost, title: "Proved by a check",
			truth: "It made the refund, answered nothing, and took three seconds to list it."},
		{Write: refund(1203, 18000), fate: requestsLost, title: "Still inside its lease",
			truth: "It dropped the request and the replay, and made no refund."},
		{Write: ticket(1215), fate: answersLost, title: "A look-alike",
			truth: "It opened the ticket and answered nothing. It lists tickets without their keys."},
		{Write: ticket(1228), fate: requestsLost, title: "An ended lease",
			truth: "It dropped every request, and opened no ticket."},
		{Write: message(1236), fate: answersLost, title: "No guarantee at all",
			truth: "It sent the email and dropped the connection. A repeat would send a second one."},
	}
}

// weekend is the same 400 writes every time.
func weekend(drift time.Duration) []*write {
	const slowRefunds = 64
	random := rand.New(rand.NewPCG(1, 1))
	var writes []*write
	order := 4100
	add := func(number int, fate fate, compose func(order int) service.Write) {
		for range number {
			order += 1 + random.IntN(6)
			writes = append(writes, &write{Write: compose(order), fate: fate})
		}
	}
	anyRefund := func(order int) service.Write { return refund(order, 450+50*random.IntN(380)) }
	add(88, requestsLost, anyRefund)
	add(4, keyTaken, anyRefund)
	add(132, answersLost, ticket)
	add(52, requestsLost, ticket)
	add(41, answersLost, message)
	add(19, requestsLost, message)
	random.Shuffle(len(writes), func(a, b int) { writes[a], writes[b] = writes[b], writes[a] })

	add(slowRefunds, slow, anyRefund)
	// The gaps between checks double, so delays that crowd the start spread the proofs evenly over them.
	for n, each := range writes[len(writes)-slowRefunds:] {
		each.delay = drift / (slowRefunds * slowRefunds) * time.Duration((n+1)*(n+1))
	}
	return writes
}
