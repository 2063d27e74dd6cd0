package miraklsim

import (
	"maps"
	"slices"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func account(c call) answer {
	return success(withFalse(object{
		"shop_id": ShopID, "shop_name": ShopName, "shop_state": "OPEN", "currency_iso_code": "GBP", "is_professional": true,
		"date_created": timeOrNull(c.now.AddDate(-1, 0, 0)), "last_updated_date": timeOrNull(c.now),
		"evaluations_count": 0, "offers_count": 0, "orders_count": 0,
		"channels": []string{"UK"}, "domains": []string{"PRODUCT"}, "shipping_types": []string{"STD"}, "shipping_zones": []string{"UK"},
		"billing_info": object{}, "pro_details": object{}, "shipping": object{}, "shop_additional_fields": []object{},
		"payment_details":      object{"paid_balance": 0, "payable_balance": 0, "pending_balance": 0},
		"contact_informations": object{"city": "Leeds", "country": "GBR", "email": "shop@example.com", "lastname": "Example", "street1": "1 Example Road"},
		"default_billing_information": object{
			"id": "1", "default_language": "en_GB",
			"registration_address": object{"city": "Leeds", "country_iso_code": "GBR", "street_1": "1 Example Road"},
		},
	}, "free_shipping", "payment_method_mandatory", "premium"))
}

// configuration gives every field that Mirakl's model requires, though only two bear on despatch.
func (s *Server) configuration(call) answer {
	if status := s.settings.ConfigurationStatus; status != 0 {
		return failure(status, "")
	}
	features := withFalse(object{
		"shipment":                           object{"multi_shipment": s.settings.Shipments || s.settings.ClaimsShipments, "multi_part_item_shipment": false},
		"disable_seller_alternative_carrier": s.settings.OnlyListedCarriers,

		"lead_time_to_ship_by_sellers_enabled": "YES", "offer_prices_decimals": "2", "operator_csv_delimiter": "SEMICOLON", "order_tax_mode": "TAX_INCLUDED",
		"catalog": withFalse(object{"list_of_multiple_values_separator": "|"}, "allow_shop_contribution_to_all_channels", "exclude_invalid_products",
			"product_acceptance_by_channel", "product_data_validation_by_channel", "product_import_only_on_leaf"),
		"direct_payment_customer_store": withFalse(nil, "activated", "refund_cancel_authorized"),
		"order_conditions":              withFalse(nil, "lead_time_to_ship", "maximum_order_quantity", "minimum_order_quantity", "package_order_quantity"),
		"order_workflows": withFalse(object{"order_acceptance": "NOT_AUTOMATIC"}, "no_customer_payment_confirmation", "pause_debit_workflow",
			"pay_on_due_date", "pay_on_shipment", "sellers_edit_shipping_origin", "shipping_and_billing_details_before_acceptance"),
		"pricing": withFalse(object{"channel_pricing": "DISABLED"}, "discount_period_required", "discount_price_creation_in_the_past_blocked",
			"scheduled_pricing", "volume_discount", "volume_pricing"),
		"promotion":        withFalse(nil, "cart_promotion_campaign", "discount_campaign", "seller_promotion"),
		"shop_tax_options": object{"tax_identification_number": withFalse(nil, "mandatory")},
		"tax_collection":   withFalse(object{"activated": "NO"}, "product_tax_code_mandatory", "tax_collection_by_operator"),
		"tax_id_number":    withFalse(nil, "mandatory"),
		"warehouses":       withFalse(object{"restricted_countries": []string{}}, "geolocation"),
		"dropship":         object{}, "returns": object{},
	}, "circular_economy_data_collection", "competitive_pricing_tool", "kyc_status_per_seller", "multi_currency", "multi_payout_psp_per_seller",
		"no_reply_needed", "payment_confirmation", "product_data_validation_by_channel")
	return success(object{
		"features": features, "platform_name": "Example Marketplace", "tenant_name": "example-prod", "timezone": "Europe/London",
		"modules": withFalse(object{
			"order_management": true, "offer_management": true,
			"tax_manager": withFalse(object{"tax_provider": withFalse(nil, "avalara", "vertex")}, "activated"),
		}, "mirakl_catalog_integrator", "mirakl_catalog_manager", "mirakl_catalog_transformer", "mirakl_platform_services", "promotions", "quotes"),
		"platform_configuration": object{
			"customer_model": object{"b2b": false, "b2c": true}, "enhanced_seller_invoicing": withFalse(nil, "enabled"),
			"platform_model": withFalse(object{"marketplace": true}, "drop_ship", "one_creditor"),
		},
	})
}

func withFalse(fields object, names ...string) object {
	all := object{}
	maps.Copy(all, fields)
	for _, name := range names {
		all[name] = false
	}
	return all
}

func (s *Server) carriers() []Carrier {
	if s.settings.Carriers == nil {
		return UsualCarriers
	}
	return s.settings.Carriers
}

func (s *Server) listCarriers(call) answer {
	listed := []object{}
	for _, c := range s.carriers() {
		shown := object{"code": c.Code, "label": c.Label, "standard_code": textOrNull(c.StandardCode)}
		if !c.Untracked {
			shown["tracking_url"] = "https://carrier.example/track/{trackingId}"
		}
		listed = append(listed, shown)
	}
	return success(object{"carriers": listed})
}

func (s *Server) carrier(code string) (Carrier, bool) {
	if i := slices.IndexFunc(s.carriers(), func(c Carrier) bool { return c.Code == code }); i >= 0 {
		return s.carriers()[i], true
	}
	return Carrier{}, false
}

// carrierObjection is why the operator will not take a confirmation's carrier, or nothing.
func (s *Server) carrierObjection(c ordersim.Confirmation) string {
	switch carrier, listed := s.carrier(c.CarrierCode); {
	case listed && !carrier.Untracked && c.TrackingNumber == "":
		return "The tracking number is mandatory for this carrier."
	case listed:
		return ""
	case c.CarrierCode != "":
		return "No carrier with code '" + c.CarrierCode + "'."
	case c.CarrierName == "":
		return "The carrier's code or name is mandatory."
	case s.settings.OnlyListedCarriers:
		return "Only the operator's carriers may be used."
	}
	return ""
}

// shownCarrier takes a package's Carrier, which is a code if the operator lists it.
func (s *Server) shownCarrier(p ordersim.Package) (code, name any) {
	if carrier, listed := s.carrier(p.Carrier); listed {
		return carrier.Code, carrier.Label
	}
	return nil, textOrNull(p.Carrier)
}
