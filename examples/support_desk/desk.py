"""The contracts in specs/, implemented on SQLite."""

import os
import sqlite3
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from uuid import uuid4

from database import Database
from generated import (
    AlreadyRefunded,
    CalculateTotalArgs,
    CalculateTotalResult,
    Context,
    CustomerNotFound,
    GetCustomerBalanceArgs,
    GetOrderStatusArgs,
    GetOrderStatusResult,
    GrantCreditArgs,
    GrantCreditResult,
    Handlers,
    Money,
    NotDelivered,
    OpenSessionArgs,
    OpenSessionResult,
    OrderNotFound,
    RefundOrderArgs,
    RefundOrderResult,
    RefundOrderV2Args,
    RefundOrderV2Result,
    ScheduleReportArgs,
    ScheduleReportResult,
    Toolbox,
)
from generated.models.open_session import Order
from generated.models.schedule_report import Monthly, Once, Weekly

MAX_CREDIT_CENTS = 50_000


class Desk(Handlers):
    def __init__(self, database: Database | None = None) -> None:
        self.database = database or Database()

    def open_session(self, args: OpenSessionArgs, ctx: Context) -> OpenSessionResult:
        with self.database.transaction() as db:
            customer = db.execute(
                "SELECT * FROM customers WHERE email = ?", [args.email]
            ).fetchone()
            if customer is None:
                raise CustomerNotFound(email=args.email)
            session_id = uuid4().hex
            db.execute(
                "INSERT INTO sessions VALUES (?, ?)", [session_id, customer["email"]]
            )
            rows = db.execute(
                "SELECT * FROM orders WHERE email = ?", [customer["email"]]
            )
            orders = [
                Order(
                    order_no=row["order_no"],
                    placed_on=date.fromisoformat(row["placed_on"]),
                )
                for row in rows
            ]
        return OpenSessionResult(
            session_id=session_id, customer_name=customer["name"], orders=orders
        )

    def get_order_status(
        self, args: GetOrderStatusArgs, ctx: Context
    ) -> GetOrderStatusResult:
        with self.database.transaction() as db:
            order = _order(db, args.order_no)
        if order is None:
            raise OrderNotFound(order_no=args.order_no)
        delivered_at = order["delivered_at"]
        return GetOrderStatusResult(
            order_no=order["order_no"],
            status=order["status"],
            total=Money(cents=order["total_cents"], currency="EUR"),
            refunded=Money(cents=order["refunded_cents"], currency="EUR"),
            delivered_at=delivered_at and datetime.fromisoformat(delivered_at),
        )

    def get_customer_balance(self, args: GetCustomerBalanceArgs, ctx: Context) -> Money:
        with self.database.transaction() as db:
            return Money(
                cents=_customer(db, args.session_id)["credit_cents"], currency="EUR"
            )

    def grant_credit(self, args: GrantCreditArgs, ctx: Context) -> GrantCreditResult:
        with self.database.transaction() as db:
            customer = _customer(db, args.session_id)
            cents = customer["credit_cents"] + int(args.amount * 100)
            db.execute(
                "UPDATE customers SET credit_cents = ? WHERE email = ?",
                [cents, customer["email"]],
            )
        return GrantCreditResult(balance=Decimal(cents).scaleb(-2))

    def grant_credit_within_limit(self, args: GrantCreditArgs, ctx: Context) -> bool:
        with self.database.transaction() as db:
            held = _customer(db, args.session_id)["credit_cents"]
        room = Decimal(MAX_CREDIT_CENTS - held).scaleb(-2)
        return args.amount <= room or ctx.unmet(room=room)

    async def calculate_total(
        self, args: CalculateTotalArgs, ctx: Context
    ) -> CalculateTotalResult:
        net = (
            sum(line.unit_cents * line.quantity for line in args.lines)
            - args.discount_cents
        )
        tax = int((net * args.tax_percent / 100).to_integral_value(ROUND_HALF_UP))
        return CalculateTotalResult(net_cents=net, tax_cents=tax, total_cents=net + tax)

    def refund_order(self, args: RefundOrderArgs, ctx: Context) -> RefundOrderResult:
        return RefundOrderResult(refunded_cents=self._refund(args.order_no))

    def refund_order_v2(
        self, args: RefundOrderV2Args, ctx: Context
    ) -> RefundOrderV2Result:
        cents = self._refund(args.order_no, args.amount_cents, args.reason, args.note)
        return RefundOrderV2Result(refunded_cents=cents)

    def refund_order_v2_order_exists(
        self, args: RefundOrderV2Args, ctx: Context
    ) -> bool:
        with self.database.transaction() as db:
            order = _order(db, args.order_no)
            return (
                order is not None
                and order["email"] == _customer(db, args.session_id)["email"]
            )

    def schedule_report(
        self, args: ScheduleReportArgs, ctx: Context
    ) -> ScheduleReportResult:
        match args.schedule:
            case Once(send_at=moment):
                when = f"once, at {moment.isoformat()}"
            case Weekly(weekday=weekday, hour_utc=hour):
                when = f"every {weekday} at {hour:02}:00 UTC"
            case Monthly(day_of_month=day):
                when = f"on day {day} of every month"
        report_id = uuid4()
        with self.database.transaction() as db:
            email = _customer(db, args.session_id)["email"]
            db.execute(
                "INSERT INTO reports VALUES (?, ?, ?, ?)",
                [str(report_id), email, args.report, when],
            )
        return ScheduleReportResult(
            report_id=report_id, summary=f"A statement of {args.report}, {when}."
        )

    def _refund(
        self,
        order_no: str,
        most: int | None = None,
        reason: str | None = None,
        note: str | None = None,
    ) -> int:
        with self.database.transaction() as db:
            order = _order(db, order_no)
            assert order is not None  # the preconditions saw to that
            if order["status"] != "delivered":
                raise NotDelivered(order_no=order_no)
            left: int = order["total_cents"] - order["refunded_cents"]
            if not left:
                raise AlreadyRefunded(order_no=order_no)
            cents = min(left, most or left)
            db.execute(
                "UPDATE orders SET refunded_cents = refunded_cents + ? WHERE order_no = ?",
                [cents, order_no],
            )
            db.execute(
                "INSERT INTO refunds VALUES (?, ?, ?, ?)",
                [order_no, cents, reason, note],
            )
        return cents


def _order(db: sqlite3.Connection, order_no: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute(
        "SELECT * FROM orders WHERE order_no = ?", [order_no]
    ).fetchone()
    return row


def _customer(db: sqlite3.Connection, session_id: str) -> sqlite3.Row:
    query = "SELECT * FROM customers JOIN sessions USING (email) WHERE sessions.id = ?"
    row: sqlite3.Row = db.execute(query, [session_id]).fetchone()
    return row


toolbox = Toolbox(Desk(Database(os.environ.get("DESK_DATABASE", ":memory:"))))
